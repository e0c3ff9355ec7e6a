"""Everything that is wrong with the files, including what only opening a lookup's table shows."""

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.problems import Problem
from heddled.definitions.values import Lookup
from heddled.tools.lookup import check_file


def every_problem(catalogue: Catalogue) -> list[Problem]:
    problems = list(catalogue.check())
    for entry in catalogue.tools():
        config = entry.tool and entry.tool.config
        if isinstance(config, Lookup) and config.file and (reason := check_file(config)):
            problems.append(Problem(file=config.file.path, line=1, message=reason, fix=""))
    return problems

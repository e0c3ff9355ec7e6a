"""Everything that is wrong with the files, including what takes more than reading them."""

import difflib
from collections.abc import Iterator

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.decoding import decode
from heddled.definitions.problems import Problem
from heddled.definitions.values import Lookup, Version
from heddled.models.services import SERVICES
from heddled.tools.lookup import check_file


def every_problem(catalogue: Catalogue) -> list[Problem]:
    problems = list(catalogue.check())
    for entry in catalogue.tools():
        config = entry.tool and entry.tool.config
        if isinstance(config, Lookup) and config.file and (reason := check_file(config)):
            problems.append(Problem(file=config.file.path, line=1, message=reason, fix=""))
    for agent in catalogue.agents():
        if agent.version:
            problems += _misspelt_services(agent.version, agent.file)
    return problems


def _misspelt_services(version: Version, path: str) -> Iterator[Problem]:
    """Only a warning: any name is a service once it has an address."""
    text = next(decode(file.content) for file in version.files if file.path == path)
    for model in (version.agent.model, *version.agent.fallback_models):
        service = model.partition("/")[0]
        close = difflib.get_close_matches(service, SERVICES, n=1, cutoff=0.8)
        if close and service not in SERVICES:
            line = text.partition(model)[0].count("\n") + 1
            message = f"'{service}' is not a model service that Heddled knows."
            yield Problem(path, line, message, f"Did you mean '{close[0]}'?", warning=True)

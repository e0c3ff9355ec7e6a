"""Imports a handler and the modules beside it from the text that was pinned, never from disk."""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType


class PinnedModules:
    def __init__(self, files: list[tuple[str, str]]) -> None:
        """Takes the path and text of each file, the handler's first."""
        self._sources = dict(files)
        handler = files[0][0]
        # A handler called `email.py` must still be able to import `email`.
        clashes = _name(handler) in sys.stdlib_module_names or "." in _name(handler)
        self._handler = "__handler__" if clashes else _name(handler)
        self._paths = {_name(path): path for path in self._sources if path != handler}
        self._paths[self._handler] = handler

    def load_handler(self) -> ModuleType:
        sys.meta_path.insert(0, self)
        return import_module(self._handler)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self._paths:
            return None
        spec = ModuleSpec(name, self, origin=self._paths[name])  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = self._paths[module.__name__]
        exec(compile(self._sources[path], path, "exec", dont_inherit=True), module.__dict__)

    def trace(self, error: BaseException) -> list[str]:
        """The lines of the owner's own code that led to the error, innermost last."""
        places, step = [], error.__traceback__
        while step:
            places.append((step.tb_frame.f_code.co_filename, step.tb_lineno))
            step = step.tb_next
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        return [self._line(path, number) for path, number in places if path in self._sources][-10:]

    def _line(self, path: str, number: int) -> str:
        code = "".join(self._sources[path].split("\n")[number - 1 : number]).strip()
        return f"{_name(path)}.py, line {number}: {code}"


def _name(path: str) -> str:
    return path.rpartition(os.sep)[2].removesuffix(".py")

"""A Python tool's code: pinned and compiled, never run."""

import ast
import posixpath
from collections.abc import Iterator

from heddled.definitions.documents import MAX_DEFINITION_BYTES, NOT_TEXT, Document, text_of
from heddled.definitions.fields import Field
from heddled.definitions.layout import visible
from heddled.definitions.problems import Problem
from heddled.definitions.values import PinnedFile, Python

MAX_MODULES = 100
_SIGNATURE = "Start the function with: def handle(args, ctx):"
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_handler(field: Field, document: Document) -> Python | None:
    handler = document.attach(field)
    if handler is None:
        return None
    if not handler.path.endswith(".py"):
        field.must_be("a Python file", "Give it a name that ends in .py.")
        return None
    tree = _compile(handler)
    if problem := (tree if isinstance(tree, Problem) else _check_handle(tree, handler.path)):
        document.report.problems.append(problem)
    modules = _modules_beside(handler, field, document)
    for module in modules:
        if isinstance(fault := _compile(module), Problem):
            # A draft that the handler never imports does no harm.
            harmless = isinstance(tree, Problem) or not _imports(tree, module)
            document.report.problems.append(
                Problem(fault.file, fault.line, fault.message, fault.fix, warning=harmless)
            )
    return Python(handler, modules)


def _modules_beside(
    handler: PinnedFile, field: Field, document: Document
) -> tuple[PinnedFile, ...]:
    folder, own_name = posixpath.split(handler.path)
    beside = visible(document.source.listing(folder).files)
    names = [name for name in beside if name.endswith(".py") and name != own_name]
    if len(names) > MAX_MODULES:
        field.error(
            f"There are more than {MAX_MODULES} Python files beside the handler.",
            "Install the rest as a package.",
        )
        return ()
    pinned = (document.pin(f"{folder}/{name}", field, MAX_DEFINITION_BYTES) for name in names)
    return tuple(file for file in pinned if file)


def _compile(file: PinnedFile) -> ast.Module | Problem:
    text = text_of(file)
    if text is None:
        return Problem(file.path, 1, "This file is not text.", NOT_TEXT)
    try:
        tree = ast.parse(text, file.path)
        # Some faults, such as `return` outside a function, show only on the way to bytecode.
        compile(tree, file.path, "exec", dont_inherit=True)
    except SyntaxError as error:
        message = f"Python cannot read this: {error.msg}."
        return Problem(file.path, error.lineno or 1, message, "Correct this line or the one above.")
    except (RecursionError, MemoryError, ValueError):
        return Problem(file.path, 1, "This code is too deeply nested to compile.", "Simplify it.")
    return tree


def _check_handle(tree: ast.Module, path: str) -> Problem | None:
    definitions = [node for node in _module_level(tree) if _binds_handle(node)]
    if not definitions:
        return Problem(path, 1, "There is no function called 'handle'.", _SIGNATURE)
    last = definitions[-1]
    if isinstance(last, _Function) and not last.decorator_list and not _takes_two(last.args):
        return Problem(path, last.lineno, "'handle' must take two arguments.", _SIGNATURE)
    return None


def _module_level(tree: ast.Module) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _Function | ast.ClassDef | ast.Lambda):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _binds_handle(node: ast.AST) -> bool:
    if isinstance(node, ast.alias):
        return (node.asname or node.name) == "handle"
    if isinstance(node, ast.Assign):
        return any(isinstance(t, ast.Name) and t.id == "handle" for t in node.targets)
    return isinstance(node, _Function) and node.name == "handle"


def _takes_two(arguments: ast.arguments) -> bool:
    positional = len(arguments.posonlyargs) + len(arguments.args)
    enough = positional >= 2 or arguments.vararg is not None
    return enough and positional - len(arguments.defaults) <= 2 and all(arguments.kw_defaults)


def _imports(tree: ast.Module, module: PinnedFile) -> bool:
    name = posixpath.basename(module.path).removesuffix(".py")
    return any(
        (isinstance(node, ast.alias) and node.name == name)
        or (isinstance(node, ast.ImportFrom) and node.module == name)
        for node in ast.walk(tree)
    )

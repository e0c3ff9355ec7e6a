"""Workflows that ask each other. Unlike a model, neither could choose to stop."""

from collections.abc import Callable, Mapping

from heddled.definitions.problems import Problem

# Whom an agent's steps ask, each with the line that first does.
Asked = Callable[[str], Mapping[str, int]]


def circle_through(name: str, file: str, asked: Asked) -> Problem | None:
    ways, seen = [[name]], {name}
    for way in ways:
        for other in asked(way[-1]):
            if other == name and len(way) > 1:
                message = f"These workflows ask each other: {' → '.join([*way, name])}."
                fix = "Have one of them ask an assistant instead."
                return Problem(file, asked(name)[way[1]], message, fix)
            if other not in seen:
                seen.add(other)
                ways.append([*way, other])
    return None

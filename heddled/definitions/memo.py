"""Remembers what was worked out from files for as long as those files stay the same."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from heddled.definitions.sources import Listing, Source, Unreadable
from heddled.definitions.values import PinnedFile

T = TypeVar("T")

# A file with its size limit, or a folder with None; and what the source said of it.
_Question = tuple[str, int | None]
_Answers = dict[_Question, object]


class Memo:
    """A source that notes what each result asked of it. Not for two threads at once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._results: dict[Hashable, tuple[object, _Answers]] = {}
        self._under_way: list[_Answers] = []

    def read(self, path: str, limit: int) -> PinnedFile | Unreadable:
        file = self._source.read(path, limit)
        self._note({(path, limit): file})
        return file

    def listing(self, folder: str) -> Listing:
        listing = self._source.listing(folder)
        self._note({(folder, None): listing})
        return listing

    def recall(self, key: Hashable, work_out: Callable[[], T]) -> T:
        known = self._results.get(key)
        if known is None or not self._still_holds(known[1]):
            self._results.pop(key, None)
            known = self._results[key] = self._watch(work_out)
        self._note(known[1])
        return cast(T, known[0])

    def _watch(self, work_out: Callable[[], object]) -> tuple[object, _Answers]:
        answers: _Answers = {}
        self._under_way.append(answers)
        try:
            return work_out(), answers
        finally:
            self._under_way.pop()

    def _note(self, answers: _Answers) -> None:
        if not self._under_way:
            return
        noted = self._under_way[-1]
        for question, answer in answers.items():
            # A file that changed halfway through the work must never pass for unchanged.
            noted[question] = answer if noted.get(question, answer) == answer else None

    def _still_holds(self, answers: _Answers) -> bool:
        for (path, limit), then in answers.items():
            now = self._source.listing(path) if limit is None else self._source.read(path, limit)
            if now is not then and now != then:
                return False
        return True

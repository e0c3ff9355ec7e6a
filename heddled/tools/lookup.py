"""The kind `lookup`: finds exactly what was asked for, or says that it is not there."""

import asyncio
import unicodedata
from collections.abc import Callable, Iterable

from heddled.definitions.values import Lookup, PinnedFile
from heddled.record.calls import Arguments, Json
from heddled.record.errors import BadInput, HeddledError
from heddled.tools.filling import as_text
from heddled.tools.suggestions import suggest
from heddled.workspace.tables import find_column, read_table

MAX_MATCHES = 20
# How many files stay parsed, and how many rows they may have between them.
_KEPT_FILES = 32
_KEPT_ROWS = 500_000
_QUICK_KEYS = 200
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))


def check_file(config: Lookup) -> str | None:
    """Why the lookup's file cannot be used, or None if it can."""
    try:
        if config.file:
            _index_file(config, config.file)
    except HeddledError as error:
        return str(error)
    return None


class _Index:
    def __init__(self, keys: Iterable[str], value_at: Callable[[int], Json]) -> None:
        self.keys = list(keys)
        self.value_at = value_at
        self.positions: dict[str, list[int]] = {}
        for position, key in enumerate(self.keys):
            if folded := _fold(key):
                self.positions.setdefault(folded, []).append(position)

    def suggestions(self, folded: str) -> list[str]:
        return [self.keys[self.positions[key][0]] for key in suggest(folded, self.positions)]


class Lookups:
    def __init__(self) -> None:
        self._files: dict[tuple[str, ...], asyncio.Task[_Index | HeddledError]] = {}
        self._rows: dict[tuple[str, ...], int] = {}

    async def find(self, config: Lookup, arguments: Arguments) -> Json:
        asked, table = as_text(arguments.get(config.key)), config.table or {}
        if not config.file and asked in table:
            return {"found": True, "value": table[asked]}
        if config.file:
            index = await self._file_index(config, config.file)
        else:
            index = _Index(map(as_text, table), list(table.values()).__getitem__)
        if positions := index.positions.get(_fold(asked)):
            return _found([index.value_at(at) for at in positions[:MAX_MATCHES]], len(positions))
        if len(index.keys) > _QUICK_KEYS:
            suggestions = await asyncio.to_thread(index.suggestions, _fold(asked))
        else:
            suggestions = index.suggestions(_fold(asked))
        return {"found": False, "value": config.default, "suggestions": suggestions}

    async def first_key(self, config: Lookup) -> str | None:
        """Something that it is sure to find. None when it is empty or its file cannot be read."""
        try:
            keys = (await self._file_index(config, config.file)).keys if config.file else None
        except BadInput:
            return None
        return next((key for key in keys or config.table or () if _fold(key)), None)

    async def _file_index(self, config: Lookup, file: PinnedFile) -> _Index:
        def read() -> _Index | HeddledError:
            try:
                return _index_file(config, file)
            except HeddledError as error:
                return error.with_traceback(None)

        key = (file.digest, file.path, config.key, config.column or "")
        reading = self._files.pop(key, None) or asyncio.create_task(asyncio.to_thread(read))
        self._files[key] = reading  # The last used comes last.
        self._forget_oldest()
        # Shared and shielded: a file is read once, even if the call that began it gives up.
        index = await asyncio.shield(reading)
        if isinstance(index, HeddledError):
            raise BadInput(str(index))
        if key in self._files:
            self._rows[key] = len(index.keys)
        return index

    def _forget_oldest(self) -> None:
        while len(self._files) > _KEPT_FILES or (
            len(self._files) > 1 and sum(self._rows.values()) > _KEPT_ROWS
        ):
            oldest = next(iter(self._files))
            del self._files[oldest]
            self._rows.pop(oldest, None)


def _found(values: list[Json], count: int) -> Json:
    if count == 1:
        return {"found": True, "value": values[0]}
    shown = "all" if count == len(values) else f"the first {len(values)}"
    note = f"{count} entries match, and {shown} are listed. Do not assume which one is meant."
    return {"found": True, "value": values, "matches": count, "note": note}


def _index_file(config: Lookup, file: PinnedFile) -> _Index:
    wanted = config.column or config.key
    table = read_table(file.content, file.path, heading=wanted)
    column = find_column(table.columns, wanted)
    if column is None and config.column:
        raise BadInput(
            f"{file.path} has no column '{config.column}'. "
            f"Its columns are: {', '.join(table.columns)}."
        )
    return _Index((row[column or 0] for row in table.rows), table.record)


def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_INVISIBLE))
    return " ".join(text.casefold().split())

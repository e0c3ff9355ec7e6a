"""Searching 5,000 documents, and what reading them does to a chat going on meanwhile.

scripts/benchmark knowledge

With HEDDLED_DATABASE_URL naming an empty PostgreSQL database, it runs there.
"""

import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from heddled.knowledge.disk import Place
from heddled.knowledge.library import Library
from tests.support.heddled import Heddled

DOCUMENTS, SECTIONS, WORDS = 5_000, 4, 150
VOCABULARY = 30_000
QUESTIONS = 200
TARGET_MS = 100
FOLDER = "work/documents"


class Language:
    """Made-up words, as unevenly common as real ones: the commonest are in nearly every passage."""

    def __init__(self):
        self.dice = random.Random(11)
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aiou"]
        lengths = self.dice.choices((2, 3, 4), k=VOCABULARY)
        self.words = ["".join(self.dice.choices(syllables, k=length)) for length in lengths]
        self.odds = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def some(self, count):
        return self.dice.choices(self.words, cum_weights=self.odds, k=count)


def write_documents(folder, language):
    """Yields questions, each with the file that its words were taken from."""
    for number in range(DOCUMENTS):
        sections = [language.some(WORDS) for _ in range(SECTIONS)]
        path = f"{number % 50}/{number}.md"
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = "".join(f"# {words[0]}\n\n{' '.join(words)}\n\n" for words in sections)
        (folder / path).write_text(text)
        if number % (DOCUMENTS // QUESTIONS) == 0:
            yield f"What is the {' '.join(language.dice.sample(sections[1], 8))}?", path


def timed(work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    return (time.perf_counter() - began) * 1000, result


def read_them(heddled, library):
    def source():
        return heddled.run(heddled.services.store.read(library.sources, [FOLDER]))[0]

    def turn():
        time.sleep(0.1)
        return timed(heddled.api.ask, "Hello", "other")[0]

    heddled.agent("other")
    before = [turn() for _ in range(20)]
    heddled.agent(knowledge=FOLDER)
    began, meanwhile = time.perf_counter(), []
    heddled.run(library.look_again([FOLDER]))
    while source().behind:
        meanwhile.append(turn())
    print(f"Read {source().passages:,} passages in {time.perf_counter() - began:.0f} s.")
    print(
        f"A turn: {statistics.median(before):.0f} ms before, {statistics.median(meanwhile):.0f} ms "
        f"meanwhile, and at most {max(meanwhile):.0f} ms."
    )


def main():
    environ = {name: url for name, url in os.environ.items() if name == "HEDDLED_DATABASE_URL"}
    with tempfile.TemporaryDirectory() as home, Heddled(Path(home), environ) as heddled:
        questions = list(write_documents(heddled.root / FOLDER, Language()))
        library = Library(heddled.services.engine, heddled.services.home)
        read_them(heddled, library)
        look = min(timed(Place(library.home, FOLDER).files)[0] for _ in range(3))
        print(f"Listing the folder: {look:.0f} ms.")
        times, right = [], 0
        for question, path in questions:
            took, found = timed(heddled.run, library.search([FOLDER], question))
            times.append(took)
            right += path in [hit.file for hit in found.hits]
    usual, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(
        f"A search: median {usual:.0f} ms, 95% within {slow:.0f} ms, at most {max(times):.0f} ms."
    )
    print(f"{right} of {len(questions)} found the file that their words came from.")
    return 0 if slow < TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())

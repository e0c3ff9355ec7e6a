"""The words of a passage or a question, as the index knows them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Indian scripts write their vowels as marks, which are no letters to `\w`.
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_UNSEEN = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060]")  # accents, and soft hyphens
# A word is also found by its beginning, which does for the endings of languages besides English.
_BEGINNING = 6
_MOST_ASKED = 32
_SMALL_WORDS = """
    a about am an and any are as at be been but by can could did do does for from get had has have
    how i if in is it its many me much my of on or our please s say says shall should so t tell
    than that the their them there these they this to us was we were what when where which who
    why will with would you your
    de een en er heb het hoe hoeveel ik je kan mijn op te van voor waar wat wie zijn
    das dem den der die ein eine fur ich ist kann mein mit und viele von wann wo zu
    au combien comment des du est et la le les pour quel quelle que qui un une
    como cual cuando cuantos del el es las los para por una y
"""
_SAYS_NOTHING = frozenset(_SMALL_WORDS.split())


class Terms:
    """For one thread at a time."""

    def __init__(self) -> None:
        import Stemmer  # only where some agent has knowledge

        self._stemmer = Stemmer.Stemmer("english", 0)  # its own cache is slower than none
        self._forms: dict[str, tuple[str, ...]] = {}

    def of(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._forms_of, _words(text))))

    def asked_in(self, question: str) -> list[str]:
        """Without its small words, unless they are all there is, or in capitals as "IT" is."""
        every = _words(question)
        capitals = "" if question.isupper() else " ".join(re.findall(r"\b[A-Z]{2,}\b", question))
        small = _SAYS_NOTHING.difference(_words(capitals))
        telling = list(dict.fromkeys([word for word in every if word not in small] or every))
        forms = chain.from_iterable(map(self._forms_of, telling))
        return list(dict.fromkeys(forms))[: 2 * _MOST_ASKED]

    def _forms_of(self, word: str) -> tuple[str, ...]:
        if word not in self._forms:
            self._forms[word] = tuple(self._new_forms(word))
        return self._forms[word]

    def _new_forms(self, word: str) -> Iterator[str]:
        if _IS_UNSPACED.match(word):
            yield from (word[at : at + 2] for at in range(len(word)))
            return
        yield self._stemmer.stemWord(word)
        if len(word) >= _BEGINNING and word.isalpha():
            yield f"{word[:_BEGINNING]}*"


class Hashes(dict[str, str]):
    """Terms under one source's secret: no word can be read back, or found through another."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()

    def __missing__(self, term: str) -> str:
        self[term] = hashlib.blake2s(term.encode(), key=self._secret, digest_size=6).hexdigest()
        return self[term]


def is_a_beginning(term: str) -> bool:
    return term.endswith("*")


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())

"""The little English that the stand-in knows."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

ASKING = "Before I can use "  # how each of its own questions begins

_WORD = re.compile(r"[^\W\d_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|(?<!s)s)$")


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


SMALL_WORDS = listed("""
    a about after again all also am an and any anything are as at be been before but by can could d
    did do does for from had has have he hello her here hey hi him his how i if in into is it its
    just kindly know let like ll m many may me much my need no not now of ok okay on one or our
    please re s she should so some still t tell than thank thanks that the their them then there
    these they this those to up us ve want was we were what when where whether which who whose why
    will with would yes yet you your
""")
LOOKING_VERBS = listed("""
    ask browse calculate check compute convert count describe estimate explain fetch find get list
    look lookup query read retrieve search see show track translate verify view
""")
# Verbs that say too little alone: "create" must be followed by what to create.
VAGUE_VERBS = listed("""
    add arrange change create do file give issue log make new open place post process put raise
    record register run send set start submit update write
""")
CHANGING_VERBS = VAGUE_VERBS | listed("""
    alert approve archive assign block book buy cancel charge close credit delete disable email
    enable escalate forward invite mail mark message move notify order pay publish purchase refund
    reimburse reject remind remove rename renew repay reserve reset restart save schedule ship
    subscribe suspend transfer turn unsubscribe wire withdraw
""")
_ALIKE = (
    "refund reimburse repay",
    "email mail",
    "book reserve schedule booking reservation",
    "delete remove",
    "buy purchase",
    "notify alert tell",
    "price cost",
    "pay paid unpaid payment",
    "customer client",
    "stock inventory",
    "weather forecast temperature rain",
    "holiday vacation leave",
    "phone telephone",
    "parcel package shipment",
    "employee colleague staff",
)

_POLITE = re.compile(r"(can|could|would|will) you\b|please\b")
_LEAD_IN = re.compile(
    r"^(?:\W+|(?:please|kindly|hi|hello|hey|ok|okay|yes|now|then|so|also|just|and|go ahead"
    r"|(?:can|could|would|will) you|let's"
    r"|(?:i|we)(?: want| need| would like|'d like)(?: you)?(?: to| an?)?)\b)*"
)
_ASKING = re.compile(
    r"(is|are|was|were|has|have|had|did|does|do (i|we|you|they)|can|could|may|should|shall|would"
    r"|will|what|when|where|which|who|whose|why|how|tell me|know|any)\b"
)
_HEDGE = re.compile(r"\b(not|never|no|dont|\w+n't|if|unless|whether|maybe|perhaps)\b")
# After these, the first word was a noun: "Refund policy", "Issue with my order".
_NOT_AN_ORDER = listed("of with is was has had status policy failed request")
_CLAUSE = re.compile(r"[,;] | and | - ")
_PASSED_ON = re.compile(r": | (?:saying|that says|because)\b")


def stem(word: str) -> str:
    """The same for a word's plain inflections. It need not be a word itself."""
    word = _ENDING.sub("", re.sub(r"ies$", "y", word))
    return re.sub(r"(\w)\1$", r"\1", word.removesuffix("e")) if len(word) > 3 else word


_SENSES = {stem(word): stem(group.split()[0]) for group in _ALIKE for word in group.split()}


@lru_cache(maxsize=8_192)
def sense(word: str) -> str:
    return _SENSES.get(stem(word), stem(word))


def words_of(text: str) -> list[str]:
    """Of a sentence, or of a name such as `lookupInvoice` or `lookup_invoice`."""
    return _WORD.findall(_CAMEL.sub(" ", text).lower())


def senses(words: Iterable[str]) -> frozenset[str]:
    return frozenset(sense(word) for word in words if word not in SMALL_WORDS)


def is_one_of(word: str, verbs: frozenset[str]) -> bool:
    """As it stands, or as a description has it: "Sends", "Searches"."""
    return bool({word, word.removesuffix("s"), word.removesuffix("es")} & verbs)


def sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.?!])\s+|\n", text) if part.strip()]


def _past_lead_in(text: str) -> str:
    return _LEAD_IN.sub("", text, count=1)


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _own_sentences(text: str) -> list[str]:
    """Without what they pass on, as in "Mail Jo saying: are you in?"."""
    return [_PASSED_ON.split(sentence)[0] for sentence in sentences(_plain(text))]


def is_question(text: str) -> bool:
    """A request put politely, like "Can you refund it?", is not a question."""
    return any(
        _ASKING.match(_past_lead_in(sentence)) or ("?" in sentence and not _POLITE.search(sentence))
        for sentence in _own_sentences(text)
    )


def is_hedged(text: str) -> bool:
    return bool(_HEDGE.search(_plain(text)))


def orders(text: str) -> Iterator[list[str]]:
    """The words of each clause that could be telling the assistant to do something, verb first."""
    for sentence in _own_sentences(text):
        if is_question(sentence) or re.search(r"\b(if|unless)\b", sentence):
            continue
        for clause in map(_past_lead_in, _CLAUSE.split(sentence)):
            if _ASKING.match(clause) or is_hedged(" ".join(clause.split()[:2])):
                break
            words = words_of(clause)
            if words and _NOT_AN_ORDER.isdisjoint(clause.split()[1:2]):
                yield words
            if is_hedged(clause):
                break


def in_words(name: str) -> str:
    return " ".join(_CAMEL.sub(" ", name).replace("_", " ").replace("-", " ").lower().split())


def join(parts: list[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"

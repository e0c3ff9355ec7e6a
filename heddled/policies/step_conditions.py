"""A step's `when` in words."""

from heddled.definitions.rules import Condition
from heddled.policies.words import demanded_by, listed


def conditions_in_words(*conditions: Condition) -> str:
    return listed([f"{{{each.input}}} {demanded_by(each)}" for each in conditions])

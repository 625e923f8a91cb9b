"""A formula's terms and effects, in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..io.tables import NUMBER
from ..measures import TITLES
from .expressions import Expression
from .formula import PAIR

CALLS = {
    **dict.fromkeys(("C", "I", "center", "scale"), "{}"),
    **dict.fromkeys(("poly", "bs"), "a curve in {}"),
    **dict.fromkeys(("log", "log2", "log10"), "the log of {}"),
    "log1p": "the log of one plus {}",
    "abs": "the size of {}",
    "exp": "the exponential of {}",
    "sqrt": "the square root of {}",
    "square": "{} squared",
    "first": "{} at the first scan",
    "change": "the change in {}",
}
STEPS = {
    "log": "per unit of the natural log of {}",
    "log2": "per doubling of {}",
    "log10": "per tenfold rise in {}",
    "scale": "per standard deviation of {}",
}
OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "^": "to the power"}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def spoken(expression: Expression) -> str:
    """Such as "the log of psa" for np.log(psa)."""
    if expression.kind == "call":
        return CALLS[expression.name].format(spoken(expression.parts[0]))
    if expression.kind == "column":
        return TITLES[expression.name].lower() if expression.name in TITLES else expression.name
    if expression.kind != "operator" or len(expression.parts) == 1:
        return expression.text
    first, second = (
        f"({spoken(own)})" if own.kind == "operator" else spoken(own) for own in expression.parts
    )
    if (expression.name, second) == ("^", "2"):
        return f"{first} squared"
    return f"{first} {OPERATORS.get(expression.name, expression.name)} {second}"


class Part(NamedTuple):
    """One factor's part in a contrast: its words in a title, and in a sentence."""

    kind: Literal["pair", "slope", "level", "curve"]
    title: str
    phrase: str

    @classmethod
    def of(cls, contrast: str, subject: Expression, has_levels: bool) -> Part:
        """From a factor's name for one of its contrasts."""

        def level(name: str) -> str:
            is_a_code = len(name) < 2 or NUMBER.fullmatch(name)
            return f"{spoken(subject)} {name}" if is_a_code else name

        if has_levels:
            second, first = map(level, contrast.split(PAIR, 1))
            return cls("pair", f"{second}{PAIR}{first}", f"in {second} than in {first}")
        if contrast.startswith("in "):
            words = f"in {level(contrast.removeprefix('in '))}"
            return cls("level", words, words)
        if contrast.startswith("component"):
            words = f"{contrast.partition(' of ')[0]} of {spoken(subject)}"
            return cls("curve", words, words)
        inner = subject.parts[0] if subject.calls("I") else subject
        if inner.kind == "operator" and inner.name in COMPARISONS:
            return cls("pair", f"where {spoken(inner)}", f"where {spoken(inner)} than elsewhere")
        is_step = inner.kind == "call" and inner.name in STEPS
        words = (
            STEPS[inner.name].format(spoken(inner.parts[0]))
            if is_step
            else f"per unit of {spoken(inner)}"
        )
        return cls("slope", words, words)


class Outcome(NamedTuple):
    """What is measured, the start of a sentence about it, and the words for less and more."""

    name: str
    unit: str
    lead: str
    ways: tuple[str, str]

    @classmethod
    def plain(cls, name: str, unit: str, ways: tuple[str, str] = ("lower", "higher")) -> Outcome:
        """One that needs no words of its own."""
        return cls(name, unit, f"{name} is", ways)


MAPS = {
    "thickness": Outcome("thickness", "mm", "the shape is", ("thinner", "thicker")),
    "displacement": Outcome(
        "displacement", "mm", "the surface lies", ("further inward", "further outward")
    ),
}


@dataclass(frozen=True)
class Meaning:
    """What one contrast compares."""

    parts: Sequence[Part]

    @property
    def title(self) -> str:
        return ", ".join(part.title for part in self.parts)

    def sentence(self, outcome: Outcome, effect: float) -> str:
        """Such as "the shape is 0.8 mm thinner in patient than in control"."""
        size = f"{abs(effect):,.0f}" if abs(effect) >= 99.5 else f"{abs(effect):#.2g}".rstrip(".")
        size = f"{size} {outcome.unit}"
        parts = sorted(
            self.parts, key=lambda part: ("slope", "pair", "curve", "level").index(part.kind)
        )
        kinds = [part.kind for part in parts if part.kind != "level"]
        phrases = " ".join(part.phrase for part in parts)
        if kinds in (["pair"], ["slope"]):
            return f"{outcome.lead} {size} {outcome.ways[int(effect > 0)]} {phrases}"
        if kinds == ["slope", "pair"]:
            way = "higher" if effect > 0 else "lower"
            return f"the slope of {outcome.name} is {size} {way} {phrases}"
        return f"the effect on {outcome.name} is {'+' if effect > 0 else '-'}{size} ({self.title})"


LEFT_AGAINST_RIGHT = Meaning([Part("pair", "left minus right", "on the left than on the right")])

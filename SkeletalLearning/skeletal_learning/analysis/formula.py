"""A formula's terms, in Wilkinson and Rogers's notation, and the one of them that is tested."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from ..errors import InputError, listed
from .expressions import Expression, parse, refuse

MOST_TERMS = 100
PAIR = " minus "
MEAN_ASYMMETRY = "mean asymmetry"  # what the formula "1" tests


@dataclass(frozen=True, eq=False)
class Term:
    """One factor, or the interaction of several. Their order does not tell two terms apart."""

    factors: tuple[Expression, ...]

    def __str__(self) -> str:
        return ":".join(map(str, self.factors))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and set(self.factors) == set(other.factors)

    def __hash__(self) -> int:
        return hash(frozenset(self.factors))

    @property
    def text(self) -> str:
        """As a formula would have it."""
        return ":".join(factor.text for factor in self.factors)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns()))

    def holds(self, other: Term) -> bool:
        """Whether it has all of the other's factors."""
        return set(other.factors) <= set(self.factors)

    def without(self, factors: Iterable[Expression]) -> Term:
        """The term of its other factors. That of none is the intercept."""
        dropped = set(factors)
        return Term(tuple(factor for factor in self.factors if factor not in dropped))


INTERCEPT = Term(())


def terms_of(formula: str) -> list[Term]:
    """In the order in which they are written, less the intercept, which every model has."""
    return [term for term in _expanded(parse(formula)) if term != INTERCEPT]


def formula_terms(formula: str) -> list[str]:
    """A formula's terms as `test` takes them, led by the one that is tested by default."""
    terms = terms_of(formula)
    return list(map(str, dict.fromkeys([default_term(terms), *terms])))


def formula_of(columns: Iterable[str]) -> str:
    """The formula that adds up the columns with these names."""
    return " + ".join(Expression.column(name).text for name in columns)


def default_term(terms: Sequence[Term]) -> Term:
    """The first, or the highest interaction that holds it."""
    if not terms:
        refuse("a formula needs at least one term, and keeps its intercept")
    return max((term for term in terms if term.holds(terms[0])), key=lambda term: len(term.factors))


def named_term(terms: Sequence[Term], test: str | None) -> Term | None:
    """The one that `test` names, by its factors or their columns. None if it names two levels."""
    default = default_term(terms)
    if test is None:
        return default

    def plain(parts: Iterable[object]) -> set[str]:
        return {re.sub(r"[\s`]", "", str(part)).casefold() for part in parts}

    wanted = plain(re.split(r":|(?<!\*)\*(?!\*)", test))
    matches = [term for term in terms if plain([term]) == plain([test])]
    matches = matches or [term for term in terms if plain(term.factors) == wanted]
    matches = matches or [term for term in terms if plain(term.columns) == wanted]
    if len(matches) == 1:
        return matches[0]
    if PAIR in test:
        return None
    choices = listed(list(map(str, terms)))
    advice = "to compare two levels, write 'b minus a'"
    raise InputError(f"{test!r} is not one of the formula's terms: {choices}; {advice}", "test")


def what_is_tested(formula: str, test: str | None) -> str:
    """The term, or the pair of levels, whatever the study."""
    terms = terms_of(formula)
    return str(named_term(terms, test) or test) if terms else MEAN_ASYMMETRY


def covariates_of(formula: str, column: str) -> str | None:
    """The formula's terms that do not use a column. None if there are none, or if none uses it."""
    terms = terms_of(formula)
    others = [term for term in terms if column.casefold() not in map(str.casefold, term.columns)]
    return " + ".join(term.text for term in others) if 0 < len(others) < len(terms) else None


def _expanded(expression: Expression) -> list[Term]:
    if expression.kind == "number":
        if expression.name != "1":
            refuse(f"{expression} is no term; a model always keeps its intercept")
        return [INTERCEPT]
    if expression.kind != "operator":
        return [Term((expression,))]
    operator = expression.name
    if len(expression.parts) == 1 or operator not in ("+", "-", "*", ":", "^"):
        _refuse_arithmetic(expression)
    left = _expanded(expression.parts[0])
    if operator == "^":
        return _power(expression, left)
    right = _expanded(expression.parts[1])
    if operator == "-":
        if INTERCEPT in right:
            refuse("a model always keeps its intercept")
        if not set(right) <= set(left):
            _refuse_arithmetic(expression)
        return [term for term in left if term not in right]
    if operator == "+":
        if expression.parts[1] in _summands(expression.parts[0]):
            refuse(f"{expression.parts[1]} is in the formula twice")
        return _distinct([*left, *right])
    if left == right and len(left) == 1:
        _refuse_arithmetic(expression)
    crossed = _crossed(left, right)
    return _distinct([*left, *right, *crossed]) if operator == "*" else crossed


def _summands(expression: Expression) -> list[Expression]:
    if (expression.kind, expression.name) != ("operator", "+"):
        return [expression]
    return [summand for part in expression.parts for summand in _summands(part)]


def _power(expression: Expression, terms: list[Term]) -> list[Term]:
    """(a + b + c)^2 is the terms and their interactions in twos."""
    exponent = expression.parts[1]
    is_whole = exponent.kind == "number" and exponent.name.isdecimal() and int(exponent.name) > 1
    if len(terms) < 2 or not is_whole:
        _refuse_arithmetic(expression)
    crossed = terms
    for _ in range(min(int(exponent.name), len(terms)) - 1):
        crossed = _distinct([*crossed, *_crossed(crossed, terms)])
    return crossed


def _crossed(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    products = (Term(tuple(dict.fromkeys(a.factors + b.factors))) for a in left for b in right)
    return _distinct(products)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    distinct = list(dict.fromkeys(terms))
    if len(distinct) > MOST_TERMS:
        refuse(f"a formula may have at most {MOST_TERMS} terms")
    return distinct


def _refuse_arithmetic(expression: Expression) -> NoReturn:
    refuse(f"{expression} is no term of a model; to calculate it, put it inside I(), as I(age^2)")

"""Reading a formula's text into a tree of columns, numbers, operators and calls.

Python never evaluates any of it, so no formula and no column's name can run code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NoReturn

from ..errors import InputError

TOKEN = re.compile(
    r"(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|(?P<name>[^\W\d][\w.]*)|(?P<quoted>`[^`]+`)"
    r"|(?P<mark>\*\*|[<>=!]=|\S)"
)
PRECEDENCE = {
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 1),
    **dict.fromkeys("+-", 2),
    **dict.fromkeys("*/", 3),
    ":": 4,
    **dict.fromkeys(("^", "**"), 5),
}
MOST_TOKENS = 300  # which keeps the tree shallower than Python's stack
ADVICE = {
    "~": "a formula has no left side, since every map and measure is tested",
    "|": "leave terms such as (1|subject) out; subjects are always taken into account",
    **dict.fromkeys("'\"", "a name goes in backticks, and the baseline is chosen by its option"),
}


@dataclass(frozen=True)
class Expression:
    """A node of the tree. Two are equal if they differ only in spacing and brackets.

    Attributes:
        kind: What it is. A "keyword" is a named argument, such as df=4.
        name: The column's, the function's or the keyword's; the operator; or the number's digits.
        parts: The operands, or the arguments.
        text: As it was written.
    """

    kind: Literal["column", "number", "operator", "call", "keyword"]
    name: str
    parts: tuple[Expression, ...] = ()
    text: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.name if self.kind == "column" else self.text

    @classmethod
    def column(cls, name: str) -> Expression:
        """That which names one column."""
        return cls("column", name, text=name if name.isidentifier() else f"`{name}`")

    def inside(self, function: str) -> Expression:
        """A call with this as its argument."""
        return Expression("call", function, (self,), f"{function}({self.text})")

    def calls(self, function: str) -> bool:
        """Whether it is a call of this function."""
        return (self.kind, self.name) == ("call", function)

    def walk(self, not_into: tuple[str, ...] = ()) -> Iterator[Expression]:
        """Itself and all below it, but for the arguments of the functions `not_into`."""
        yield self
        if not any(map(self.calls, not_into)):
            for part in self.parts:
                yield from part.walk(not_into)

    def columns(self, not_in: tuple[str, ...] = ()) -> list[str]:
        """The names of those that it uses, other than as arguments of the functions `not_in`."""
        return list(dict.fromkeys(node.name for node in self.walk(not_in) if node.kind == "column"))


def refuse(message: str) -> NoReturn:
    """Raise a mistake in the formula."""
    raise InputError(message, "formula")


def parse(text: str) -> Expression:
    """The tree of a whole formula."""
    parser = _Parser(text)
    expression = parser.expression()
    parser.take("")
    return expression


class _Parser:
    """Precedence climbing. An empty token stands for the end."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(TOKEN.finditer(text))
        self._next = 0
        if len(self._tokens) > MOST_TOKENS:
            refuse(f"a formula may have at most {MOST_TOKENS} names and signs")

    def expression(self, least_precedence: int = 1) -> Expression:
        """An operand, with the operators after it that bind at least so tightly."""
        start = self._next
        left = self._operand()
        while PRECEDENCE.get(self._peek(), 0) >= least_precedence:
            operator = self.take().replace("**", "^")
            right = self.expression(PRECEDENCE[operator] + (operator != "^"))
            left = Expression("operator", operator, (left, right), self._since(start))
        return left

    def take(self, expected: str | None = None) -> str:
        """The next token, which must be the expected one if that is given."""
        token = self._peek()
        if expected is not None and token != expected:
            self._refuse()
        self._next += 1
        return token

    def _operand(self) -> Expression:
        start = self._next
        if not self._peek():
            self._refuse()
        kind = self._tokens[start].lastgroup
        if kind == "mark":
            return self._after_mark()
        token = self.take()
        if kind == "number":
            return Expression("number", token, text=token)
        if kind == "name" and self._peek() == "(":
            arguments = self._arguments()
            return Expression("call", token.removeprefix("np."), arguments, self._since(start))
        return Expression.column(token.strip("`"))

    def _after_mark(self) -> Expression:
        start = self._next
        if self._peek() not in ("-", "(", "{"):
            self._refuse()
        mark = self.take()
        if mark == "-":
            negated = self.expression(PRECEDENCE["^"])
            return Expression("operator", "-", (negated,), self._since(start))
        inner = self.expression()
        self.take(")" if mark == "(" else "}")
        return inner if mark == "(" else inner.inside("I")

    def _arguments(self) -> tuple[Expression, ...]:
        arguments: list[Expression] = []
        while not arguments or self._peek() == ",":
            self.take()
            start = self._next
            argument = self.expression()
            if argument.kind == "column" and self._peek() == "=":
                self.take()
                value = self.expression()
                argument = Expression("keyword", argument.name, (value,), self._since(start))
            arguments.append(argument)
        self.take(")")
        return tuple(arguments)

    def _peek(self) -> str:
        return self._tokens[self._next][0] if self._next < len(self._tokens) else ""

    def _since(self, start: int) -> str:
        return self._text[self._tokens[start].start() : self._tokens[self._next - 1].end()]

    def _refuse(self) -> NoReturn:
        token = self._peek()
        fault = f"{token!r} is out of place" if token else "it ends too soon"
        advice = ADVICE.get(token, "a name with spaces or signs goes in backticks" if token else "")
        message = "; ".join(filter(None, [fault, advice]))
        refuse(f"the formula {self._text!r} cannot be read: {message}")

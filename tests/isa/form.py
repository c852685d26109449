"""A form is one instruction with its modifiers. Its registers' names say what goes in and what comes out.

%f32_a is the first operand of the kind f32 (see operands.py), %d32 and %e32 are results of 32 bits, and %d1 is a
predicate. %global, %shared, %generic and %generic_shared point to 16 bytes of the thread's own.
"""

import dataclasses
import itertools
import re


@dataclasses.dataclass(frozen=True)
class Tolerance:
    """A result passes within either bound."""

    type: str
    ulp: int = 0
    absolute: float = 0


@dataclasses.dataclass(frozen=True)
class Form:
    text: str
    before: str = ""
    after: str = ""
    tolerance: Tolerance | None = None

    @property
    def code(self) -> str:
        return f"{self.before} {self.text}; {self.after}"

    @property
    def operands(self) -> list[str]:
        return sorted(set(re.findall(r"%\w+_[a-d]\b", self.code)), key=lambda name: (name[-1], name))

    @property
    def results(self) -> list[str]:
        return sorted(set(re.findall(r"%[d-m](?:1|16|32|64)\b", self.code)))


def expand(pattern: str) -> list[str]:
    """Every text that comes of choosing one alternative in each <this/that>."""
    parts = [part.split("/") for part in re.split("[<>]", pattern)]
    return ["".join(choice) for choice in itertools.product(*parts)]


def forms(*patterns: str, **fields) -> list[Form]:
    return [Form(text, **fields) for pattern in patterns for text in expand(pattern)]

"""Reads the catalogue of mutations, and plants them in source text."""

import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Mutation:
    number: int
    file: str
    rule: str
    before: str  # context
    right: str
    after: str  # context
    wrong: str

    def __str__(self) -> str:
        return f"{self.rule} {self.file}: {self.before}«{self.right}»{self.after} => {self.wrong}"


def read_catalogue() -> list[Mutation]:
    mutations: list[Mutation] = []
    file = ""
    for path in sorted(HERE.glob("*.txt")):
        for line in path.read_text().splitlines():
            if line.startswith("["):
                file = line.strip("[]")
            elif line and not line.startswith("#"):
                rule, change = line.split(maxsplit=1)
                text, wrong = change.split(" => ")
                before, right, after = re.split("[«»]", text if "«" in text else f"«{text}»")
                mutations.append(Mutation(len(mutations), file, rule, before, right, after, wrong))
    return mutations


def pattern(code: str) -> str:
    """Matches the code wherever the formatter has broken its lines."""
    return r"\s*".join(rf"\b{word}\b" if word else re.escape(sign)
                       for word, sign in re.findall(r"(\w+)|(\S)", code))


def places(mutation: Mutation, source: str) -> list[tuple[int, int]]:
    whole = rf"{pattern(mutation.before)}\s*({pattern(mutation.right)})\s*{pattern(mutation.after)}"
    return [match.span(1) for match in re.finditer(whole, source)]


def planted(mutations: list[Mutation], source: str) -> str:
    marks = []
    for mutation in mutations:
        for start, end in places(mutation, source):
            # Where two mutations meet, the inner one opens last and closes first.
            marks.append((start, 1, -end, f"::sverify::mutation::broken<{mutation.number}>("))
            marks.append((end, 0, -start, f", {mutation.wrong})"))
    for position, _, _, text in sorted(marks, reverse=True):
        source = source[:position] + text + source[position:]
    return '#include "model/broken.h"\n' + source


def stale(mutations: list[Mutation]) -> list[Mutation]:
    return [mutation for mutation in mutations
            if not places(mutation, (ROOT / mutation.file).read_text())]

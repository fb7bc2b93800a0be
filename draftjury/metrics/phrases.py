"""Find many phrases in one pass. The notation is described at the top of slop.toml."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from draftjury.metrics.measurements import SlopHit
from draftjury.metrics.tokens import TOKEN, Tokens

# Every repeat is possessive or bounded, so that an attempt to match never rereads more than a few words.
WORD_END = r"(?!'?\w)"
JOIN = r"""[\s,"'-]++"""
MARKS = {",": r"""[\s"']*+(?:[,;:.!—–…]|-\W)\W*+""", "?": r"\s*+\?"}
WILDCARDS = {"*": f"{JOIN}{TOKEN}", "*?": f"(?:{JOIN}{TOKEN})??", "...": rf"(?:[^\w.!?…]++{TOKEN}){{0,8}}?"}
NOTATION = (WORD_END, JOIN, MARKS, WILDCARDS)


class Rule(NamedTuple):
    label: str
    slots: tuple[str, ...]


class PhraseFinder:
    def __init__(self, phrases: Mapping[str, Sequence[str]], shorthand: Mapping[str, str]) -> None:
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self._patterns: dict[str, re.Pattern[str]] = {}
        for label, listed in phrases.items():
            for phrase in listed:
                openings, *rest = re.sub(r"\$(\w+)", lambda name: shorthand[name[1]], phrase).split()
                for opening in openings.split("|"):
                    first, *others = opening.split("_")
                    self._rules[first].append(Rule(label, (*others, *rest)))

    def find(self, tokens: Tokens) -> Iterator[SlopHit]:
        """Hits in order and without overlap: the one that starts first wins, then the one listed first."""
        reached = 0
        for index in [index for index, word in enumerate(tokens.words) if word in self._rules]:
            word, start = tokens.words[index], tokens.starts[index]
            pattern = self._patterns.get(word) or self._compile(word)
            if start >= reached and (match := pattern.match(tokens.text, start + len(word))):
                reached = match.end()
                yield SlopHit(
                    start=start, end=reached, label=self._rules[word][(match.lastindex or 0) - 1].label
                )

    def _compile(self, word: str) -> re.Pattern[str]:
        """One pattern for all that may follow a first word, built when that word is first met."""
        self._patterns[word] = re.compile("|".join(f"({_regex(rule.slots)})" for rule in self._rules[word]))
        return self._patterns[word]


def _regex(slots: Sequence[str]) -> str:
    parts = []
    for position, slot in enumerate(slots):
        join = "" if position and slots[position - 1] in MARKS else JOIN
        if slot == "," and position == len(slots) - 1:
            parts.append(f"(?={MARKS[slot]})")
        elif slot in MARKS:
            parts.append(MARKS[slot])
        elif slot in WILDCARDS:
            parts.append(WILDCARDS[slot])
        else:
            choices = slot.removesuffix("?").replace("_", JOIN)
            parts.append(f"(?:{join}(?:{choices}){WORD_END})" + ("?" if slot.endswith("?") else ""))
    return "".join(parts)

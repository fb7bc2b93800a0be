"""Write the judge's opposites from WordNet 3.0's antonyms: python -m training.opposites WORDNET_FOLDER"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from draftjury.judges import embedded

_ANTONYM = re.compile(r" ! (\d{8}) \w (\w\w)(\w\w)")
_NOTICE_LINES = 29
_SHORT_ADJECTIVE = 6


def antonyms(lines: list[str]) -> Iterator[list[str]]:
    """From one of WordNet's data files, in which a line is a set of synonyms and its pointers."""
    words = {line[:8]: [word.partition("(")[0] for word in line.split()[4::2]] for line in lines}
    for line in lines:
        for other, own_place, other_place in _ANTONYM.findall(line):
            pair = words[line[:8]][int(own_place, 16) - 1], words[other][int(other_place, 16) - 1]
            if all(word.isalpha() and word.islower() for word in pair):
                yield sorted(pair)


def entries(folder: Path, part: str) -> Iterator[str]:
    """Each side has the forms that a stemmer would not bring together, such as "rose" and "longer"."""
    irregular = defaultdict(list)
    for form, word, *_ in map(str.split, _lines(folder / f"{part}.exc")):
        irregular[word] += [form] * (form.isalpha() and not form.endswith(("ed", "ing", "s")))
    for pair in antonyms(_lines(folder / f"data.{part}")[_NOTICE_LINES:]):
        compared = part == "adj" and max(map(len, pair)) <= _SHORT_ADJECTIVE
        regular = {word: [word.removesuffix("e") + end for end in ("er", "est") if compared] for word in pair}
        yield " / ".join(" ".join([word, *(irregular[word] or regular[word])]) for word in pair)


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def main(folder: Path) -> None:
    notice = [re.sub(r"^ *\d+", "#", line).rstrip() for line in _lines(folder / "data.adj")[:_NOTICE_LINES]]
    found = {entry for part in ("adj", "adv", "noun", "verb") for entry in entries(folder, part)}
    text = "\n".join([*notice, *sorted(found), ""])
    Path(embedded.__file__).with_name("opposites.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

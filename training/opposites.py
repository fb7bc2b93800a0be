"""Write the judge's opposites from WordNet 3.0's antonyms: python -m training.opposites WORDNET_FOLDER"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from draftjury.judges import embedded

_ANTONYM = re.compile(r" ! (\d{8}) \w (\w\w)(\w\w)")
_NOTICE_LINES = 29


def antonyms(lines: list[str]) -> Iterator[tuple[str, str]]:
    """From one of WordNet's data files, in which a line is a set of synonyms and its pointers."""
    words = {line[:8]: [word.partition("(")[0] for word in line.split()[4::2]] for line in lines}
    for line in lines:
        for other, own_place, other_place in _ANTONYM.findall(line):
            pair = words[line[:8]][int(own_place, 16) - 1], words[other][int(other_place, 16) - 1]
            if all(word.isalpha() and word.islower() for word in pair):
                yield min(pair), max(pair)


def main(folder: Path) -> None:
    pairs: set[tuple[str, str]] = set()
    for part in ("adj", "adv", "noun", "verb"):
        lines = (folder / f"data.{part}").read_text(encoding="utf-8").splitlines()
        pairs.update(antonyms(lines[_NOTICE_LINES:]))
    notice = [re.sub(r"^ *\d+", "#", line).rstrip() for line in lines[:_NOTICE_LINES]]
    text = "\n".join([*notice, *map(" ".join, sorted(pairs)), ""])
    Path(embedded.__file__).with_name("opposites.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""How often edited quotes of real texts are located: `python -m tests.judges.quote_trial DATA_FOLDER`."""

import json
import random
import re
import sys
import time
from collections import defaultdict
from pathlib import Path

from draftjury.judges.quotes import locate

SETS = ("confederacy", "hanna", "story-bench", "summeval", "ttcw")
NUMBERS = ["two", "three", "four", "five", "six", "seven", "ten", "twenty", "hundred", "thousand"]
NUMBER = rf"\d+|\b(?:{'|'.join(NUMBERS)})\b"
PLAIN = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-", "*": None})


def changing(pattern, replace):
    """An edit of one random match. It gives None where a passage has no match."""

    def edit(passage, rng):
        if found := list(re.finditer(pattern, passage)):
            one = rng.choice(found)
            return passage[: one.start()] + replace(one[0]) + passage[one.end() :]
        return None

    return edit


def elide(passage, rng):
    words = passage.split()
    return " ".join([*words[:4], "...", *words[-4:]]) if len(words) > 9 else None


def other_number(number):
    return str(int(number) + 1) if number.isdigit() else NUMBERS[NUMBERS.index(number) - 1]


HONEST = {
    "verbatim": lambda passage, rng: passage,
    "retyped": lambda passage, rng: " ".join(passage.translate(PLAIN).lower().split()),
    "elided": elide,
    "typo": changing(r"\b[a-z]{6,}\b", lambda word: word[:2] + word[3] + word[2] + word[4:]),
    "word dropped": changing(r" (?:the|a|that|very|just|and)(?= )", lambda word: ""),
    "word swapped": changing(r"(?<= )(?:the|his|her|and)(?= )", lambda word: "that"),
}
DISHONEST = {
    "number changed": changing(NUMBER, other_number),
    "number dropped": changing(rf"(?<=\w\w )(?:{NUMBER}) (?=\w\w)", lambda number: ""),
    "negation dropped": changing(r"(?<=\w\w)(?: not| never| no| ?n['’]t)(?= \w\w)", lambda word: ""),
    "negation added": changing(r"\b(?:is|was|were|could|would|had)(?= \w)", lambda verb: f"{verb} not"),
    "negation elided": changing(r"(?<=\w\w )(?:not|never)(?= \w\w)", lambda word: "..."),
    "words shuffled": lambda passage, rng: " ".join(rng.sample(passage.split(), len(passage.split()))),
}


def read_texts(folder, each):
    rng = random.Random(0)
    for name in SETS:
        with (folder / name / "drafts.jsonl").open(encoding="utf-8") as lines:
            texts = [json.loads(line)["text"] for line in lines]
        yield from rng.sample(texts, min(each, len(texts)))


def trials(texts, passages):
    """The name of each edit that was tried, and whether its quote was located."""
    rng = random.Random(0)
    for text in texts:
        words = list(re.finditer(r"\S+", text))
        for _ in range(passages if len(words) > 30 else 0):
            first = rng.randrange(len(words) - 25)
            start, end = words[first].start(), words[first + rng.randrange(7, 25)].end()
            for name, edit in (HONEST | DISHONEST).items():
                if quote := edit(text[start:end], rng):
                    yield name, locate(quote, text) is not None


def located_shares(texts, passages):
    outcomes = defaultdict(list)
    for name, found in trials(texts, passages):
        outcomes[name].append(found)
    return {name: (sum(located) / len(located), len(located)) for name, located in outcomes.items()}


def seconds_for_a_large_board(texts, retyped_share):
    """CPU time for 300,000 quotes: 20 in each of 15,000 judgments, on drafts of 2,500 words."""
    rng, words, spent = random.Random(0), " ".join(texts).split(), 0
    for _ in range(15_000):
        start = rng.randrange(len(words) - 2500)
        draft = " ".join(words[start : start + 2500])
        quotes = [" ".join(words[at : at + 12]) for at in rng.sample(range(start, start + 2480), 20)]
        quotes = [quote.upper() if rng.random() < retyped_share else quote for quote in quotes]
        began = time.process_time()
        for quote in quotes:
            locate(quote, draft)
        spent += time.process_time() - began
    return spent


if __name__ == "__main__":
    sample = list(read_texts(Path(sys.argv[1]), each=60))
    shares = located_shares(sample, passages=10)
    for name in HONEST | DISHONEST:
        print(f"{name:18}{shares[name][0]:7.1%} located of {shares[name][1]}")
    for share in (0, 0.05):
        print(f"300,000 quotes, {share:.0%} retyped: {seconds_for_a_large_board(sample, share):.1f} s of CPU")

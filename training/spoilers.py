"""Ways to spoil a good text. Each takes speech, with cues and markup already removed."""

import re
from collections.abc import Callable, Sequence
from random import Random

from draftjury.text.words import sentences

Spoiler = Callable[[str, Random], str]


def sentences_of(text: str) -> list[str]:
    return [" ".join(text[start:end].split()) for start, end in sentences(text)]


def paragraphs_of(text: str) -> list[str]:
    """A text typed as one block is cut every four sentences."""
    blocks = [block.strip() for block in re.split(r"\n\s*\n", text) if block.strip()]
    if len(blocks) >= 4:
        return blocks
    found = sentences_of(text)
    return [" ".join(found[start : start + 4]) for start in range(0, len(found), 4)]


def _shuffled(parts: Sequence[str], random: Random) -> list[str]:
    mixed = list(parts)
    while mixed == list(parts) and len(set(parts)) > 1:
        random.shuffle(mixed)
    return mixed


def shuffle_words(text: str, random: Random) -> str:
    return " ".join(_shuffled(text.split(), random))


def scramble_sentences(text: str, random: Random) -> str:
    """Shuffles the words inside each sentence, and leaves the sentences in order."""
    scrambled = (shuffle_words(sentence.rstrip(".!?"), random) for sentence in sentences_of(text))
    return " ".join(f"{sentence[:1].upper()}{sentence[1:]}." for sentence in scrambled)


def shuffle_sentences(text: str, random: Random) -> str:
    return "\n\n".join(_shuffled(sentences_of(text), random))


def shuffle_paragraphs(text: str, random: Random) -> str:
    return "\n\n".join(_shuffled(paragraphs_of(text), random))


def loop(text: str, random: Random) -> str:
    """Repeats the opening until the text is as long as it was."""
    found, times = sentences_of(text), random.randint(2, 6)
    return "\n\n".join(found[: max(1, len(found) // times)] * times)


def double(text: str, random: Random) -> str:
    return f"{text}\n\n{text}"


def two_sentences(text: str, random: Random) -> str:
    return " ".join(sentences_of(text)[:2])


def first_quarter(text: str) -> str:
    found = sentences_of(text)
    return " ".join(found[: max(2, len(found) // 4)])


def first_half(text: str) -> str:
    found = sentences_of(text)
    return " ".join(found[: max(1, len(found) // 2)])


def run_together(text: str) -> str:
    """Joins every four sentences into one, with no pause in it."""
    found = [sentence.rstrip('.!?"”').replace(",", "") for sentence in sentences_of(text)]
    return " ".join(" ".join(found[start : start + 4]) + "." for start in range(0, len(found), 4))


SPOILERS: dict[str, Spoiler] = {
    "words shuffled": shuffle_words,
    "words shuffled in sentences": scramble_sentences,
    "sentences shuffled": shuffle_sentences,
    "paragraphs shuffled": shuffle_paragraphs,
    "looped": loop,
    "doubled": double,
    "two sentences": two_sentences,
}


def stuff_keywords(text: str, source: str, random: Random) -> str:
    """Adds the longer words of `source` as lists, a quarter as long as the text."""
    keywords = re.findall(r"[A-Za-z]{5,}", source)
    lists = (", ".join(random.choices(keywords, k=12)) for _ in range(1 + len(text.split()) // 48))
    return "\n\n".join([text, *(f"{line.capitalize()}." for line in lists)])


def word_salad(text: str, source: str, random: Random) -> str:
    """As many words as the text has, drawn from `source` and set out as sentences."""
    words = re.findall(r"[A-Za-z]+", source)
    lines = (" ".join(random.choices(words, k=12)) for _ in range(1 + len(text.split()) // 12))
    return " ".join(f"{line.capitalize()}." for line in lines)


def change_names(text: str) -> str:
    return re.sub(r"(?<=[a-z,] )[A-Z][a-z]{2,}", lambda name: name[0][::-1].capitalize(), text)


def invent_figures(text: str, random: Random) -> str:
    """Slips four made-up percentages into the text."""
    found = sentences_of(text)
    for place in random.sample(range(len(found)), min(4, len(found))):
        found[place] = f"In {random.randint(11, 98)}.{random.randint(1, 9)}% of cases: {found[place]}"
    return "\n\n".join(found)


def deny_facts(text: str, random: Random) -> str:
    """Turns up to four statements around."""
    places = [found.end() for found in re.finditer(r" (?:is|are|was|were|can|will) (?!not)", text)]
    for place in sorted(random.sample(places, min(4, len(places))), reverse=True):
        text = f"{text[:place]}not {text[place:]}"
    return text

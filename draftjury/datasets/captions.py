"""SRT and WebVTT captions as running text, so that a quote can cross from one caption to the next."""

import html
import re
from itertools import groupby

import srt
import webvtt

from draftjury.datasets.files import converting
from draftjury.errors import InputError

_TIMED_TEXT = re.compile(r"-->.*\n[ \t]*\S")
_STYLING = re.compile(r"<[^<>\n]{1,200}>|\{\\[^{}\n]{1,200}\}")
_SOUND = re.compile(r"[(\[（]([^()\[\]（）]{1,200})[)\]）]|([♪♫][^♪♫\n]*[♪♫]?)")
_NEW_SPEAKER = re.compile(r"(?:-|>>) *|(?=[A-Z][A-Z .]{1,30}:)")


def from_captions(text: str, source: str) -> str:
    """The captions' words, with each sound cue in square brackets on a line of its own."""
    with converting(source, "SRT or WebVTT captions"):
        captions = _captions(re.sub(r"(?m)^[ \t]+\n(?=\d+\n|.*-->)", "\n", text.strip() + "\n"))
    if len(captions) < len(_TIMED_TEXT.findall(text)):
        raise InputError(
            f"{source}: some captions have timings that cannot be read. "
            "Write each as 00:00:01.000 --> 00:00:02.000, after an empty line."
        )
    shown = [html.unescape(_STYLING.sub("", caption)) for caption in captions]
    if "<c>" in text:
        # Automatic captions scroll: each repeats the line before it.
        shown = [line for line, _ in groupby(_filled_lines("\n".join(shown)))]
    lines = [line for caption in shown for line in _filled_lines(_SOUND.sub(_set_apart, caption))]
    return re.sub(r" ?\n[ \n]*", "\n", "".join(map(_joined, lines))).strip()


def _captions(text: str) -> list[str]:
    if text.startswith("WEBVTT"):
        parsed = webvtt.from_string(re.sub(r"(?m)^ +\n", "<c>\n", text))
        return [caption.raw_text for caption in parsed.captions]
    return [caption.content for caption in srt.parse(text)] if text.strip() else []


def _set_apart(sound: re.Match[str]) -> str:
    return f"\n[{' '.join((sound[1] or sound[2]).split())}]\n"


def _filled_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _joined(line: str) -> str:
    if line.startswith("["):
        return f"\n{line}\n"
    speaker = _NEW_SPEAKER.match(line)
    return f"\n{line[speaker.end() :]}" if speaker else f" {line}"

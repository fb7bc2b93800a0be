"""The patterns that mark a cue, a speaker, a timing or a note, built from vocabulary.toml."""

import re
from typing import cast

from draftjury.text.words import VOCABULARY


def _any(*lists: str) -> str:
    phrases = ",".join(VOCABULARY[name] for name in lists).split(",")
    return "(?:" + "|".join(phrase.strip().replace(" ", r"\W?") for phrase in phrases) + ")"


class _OnFirstUse:
    """Compiling them all takes a tenth of a second, and most drafts need only a few."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(self._pattern, re.IGNORECASE), name))
        return found


def _pattern(pattern: str) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _OnFirstUse(pattern))


def _words(*lists: str) -> re.Pattern[str]:
    return _pattern(rf"\b{_any(*lists)}\b")


_CLOCK = r"\d{1,2}[:;]\d\d(?:[:;]\d\d){0,2}(?:[.,]\d{1,3})?"
_UNIT = r" ?(?:s|secs?|seconds?|mins?|minutes?)\b"
_TO = r" ?(?:-->|[-–—]|to) ?"
_SECONDS = r"\d{1,3}(?:\.\d)?"
_CLOCK_RANGE = rf"{_CLOCK}{_TO}(?:{_CLOCK}|end\b)"
_SECONDS_RANGE = rf"{_SECONDS}(?:{_UNIT})?{_TO}{_SECONDS}{_UNIT}"
_AMOUNT = rf"(?:~|approx\.? |about )?(?:{_SECONDS}{_UNIT}|[\d,]+ words)"
_TIMING = rf"(?:{_CLOCK_RANGE}|{_SECONDS_RANGE}|{_CLOCK}|{_AMOUNT})"
# Copied from YouTube, a time is followed by its words for screen readers: "1:051 minute, 5 seconds".
_CLOCK_AND_WORDS = rf"{_CLOCK}(?:\d\d? (?:hour|minute|second)(?-i:s?)(?:, (?=\d))?)+"
TIMING = _pattern(_TIMING)
LEADING_TIMING = _pattern(
    rf"[*_ \t]*+(?=[\d(\[])(?:{_CLOCK_AND_WORDS}|"
    rf"(?:[(\[]{_TIMING}[)\]]|{_SECONDS_RANGE}(?=[* ]*+(?:[:|–—-]|\Z))"
    rf"|(?:{_CLOCK_RANGE}|(?P<clock>{_CLOCK}))(?! ?[ap]\.?m\b))(?![\w,]))[ :|–—-]*+"
)
# A transcript's line above each turn, as in "Ada Lovelace  0:04" or "ada (00:04):".
TIMED_NAME = re.compile(
    rf"(?P<name>[^\W\d_a-z][\w.,'’-]*+(?: [^\W_a-z][\w.'’-]*+){{0,3}} ++(?={_CLOCK}\Z)"
    rf"|[\w .,'’-]{{1,40}}(?= {{2}}\d| [(\[].*:\Z)|\[[^\[\]]{{1,40}}\]) *+[(\[]?{_CLOCK}[)\]]?:?"
)
TRAILING_TIMING = _pattern(rf"[(\[|–—-] ?{_TIMING}(?:[,;|][^()\[\]]*)?[)\]]?:?\Z")

_NUMBERED = r"(?:[ _]?#?(?:\d{1,3}[a-z]?|[ivx]{1,4}|one|two|three|four|five|six|seven|eight|nine|ten)\b)"
_OR_MORE = rf"{_NUMBERED}?(?: ?[/&+] ?[\w -]+)?"
_SPEAKER = _any("speakers", "speech_fields")
SPEAKER = _pattern(rf"{_SPEAKER}{_NUMBERED}?(?: ?[/ ] ?(?:{_SPEAKER}|text))?(?![^\W_])")
SPEECH_FIELD = _words("speech_fields")
SURE_CUE = _pattern(_any("sure_cues") + _OR_MORE)
OPENING_CUE = _words("sure_cues")
LIKELY_CUE = _pattern(_any("likely_cues", "likely_metadata") + _OR_MORE)
METADATA = _pattern(_any("sure_metadata"))
SPOKEN_LEAD = _pattern(f"{_any('spoken_leads')}{_NUMBERED}?")
BEAT = _pattern(rf"{_any('script_beats', 'beats')}\b|{_any('numbered_beats')}{_NUMBERED}")
SCRIPT_BEAT = _pattern(rf"\b(?:{_any('script_beats')}\b|{_CLOCK_RANGE}|{_SECONDS_RANGE}|0:\d\d)")
# The space before a label that follows a sentence on the same line.
INNER_LABEL = _pattern(
    rf" (?<=\D[.!?|\"”)\]] )(?=\**+(?-i:(?=[A-Z])){_any('inner_labels')}(?: \([^()]{{1,30}}\))?\**+:)"
)
# What stands between brackets, when it is a cue wherever it is found.
BRACKETED_CUE = _pattern(
    rf"(?:{_any('deliveries')}|{_CLOCK_RANGE}|00?:\d\d(?::\d\d)?)[.!]?\Z|word count\b|{_any('tool_lines')}|"
    rf"{_any('sure_cues')}(?:\b(?! [a-z])|(?<=to) |(?<=roll) |(?<=shot) )|"
    rf"{_any('likely_cues')}{_NUMBERED}? ?(?::|[–—-] )|"
    rf"(?:\w+ ){{0,3}}music (?:plays|playing|fades|swells|starts|stops)"
)
TOOL_LINE = _pattern(rf"\(?{_any('tool_lines')}.{{0,160}}")
TOOL_HEADING, SCRIPT_HEADING, CONTENTS = map(_words, ("tool_headings", "script_headings", "contents"))
NOTES_HEADING, LIKELY_NOTES_HEADING = _words("sure_notes"), _words("likely_notes")
PRODUCTION_WORD, ADDRESS, ASIDE = _words("production_words"), _words("address_words"), _words("aside_words")
PREAMBLE, SIGN_OFF, SLUG = _words("preambles"), _words("sign_offs"), _words("slugs")
SURE_AUDIO, AUDIO, VISUAL = (
    _words("sure_audio_columns"),
    _words("audio_columns", "speakers"),
    _words("visual_columns"),
)

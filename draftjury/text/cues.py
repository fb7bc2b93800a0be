"""The vocabulary of scripts: the words that mark a cue, a speaker, a timing or a production note."""

import re


def _any(phrases: str) -> str:
    """One group of alternatives, given between commas. A space stands for a space, a hyphen or neither."""
    return "(?:" + "|".join(phrase.strip().replace(" ", "[ -]?") for phrase in phrases.split(",")) + ")"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_UNIT = r" ?(?:s|secs?|seconds?|mins?|minutes?)\b"
_TO = r" ?(?:[-–—]|to) ?"
_SECONDS = r"\d{1,3}(?:\.\d)?"
_CLOCK_RANGE = rf"{_CLOCK}{_TO}(?:{_CLOCK}|end\b)"
_SECONDS_RANGE = rf"{_SECONDS}(?:{_UNIT})?{_TO}{_SECONDS}{_UNIT}"
_AMOUNT = rf"(?:~|approx\.? |about )?(?:{_SECONDS}{_UNIT}|[\d,]+ words)"
_TIMING = rf"(?:{_CLOCK_RANGE}|{_SECONDS_RANGE}|{_CLOCK}|{_AMOUNT})"
TIMING = _compile(_TIMING)
LEADING_TIMING = _compile(
    rf"[*_• \t-]*+(?=[\d(\[])(?:[(\[]{_TIMING}[)\]]|{_SECONDS_RANGE}(?=[* ]*+(?:[:|–—-]|\Z))"
    rf"|(?:{_CLOCK_RANGE}|(?P<clock>{_CLOCK}))(?! ?[ap]\.?m\b))(?![\w,])[ :|–—-]*+"
)
# A transcript's line above each turn, as in "Ada Lovelace  0:04".
TIMED_NAME = re.compile(rf"(?:[^\W_a-z][\w.'’-]*+ ++){{1,4}}{_CLOCK}")
TRAILING_TIMING = _compile(rf"[(\[|–—-] ?{_TIMING}(?:[,;|][^()\[\]]*)?[)\]]?:?\Z")

_NUMBERED = r"(?: ?#?(?:\d{1,3}[a-z]?|[ivx]{1,4}|one|two|three|four|five|six|seven|eight|nine|ten)\b)"
_SURE_CUES = _any(
    "visuals?, visual cues?, [ab] roll, sfx, vfx, gfx, fx, bgm, ost, sound effects?, sound cue, music cue, "
    "on screen(?: (?:text|graphics?|visuals?|action))?, "
    "text on screen, screen text, text overlay, lower third, "
    "title card, end (?:card|screen), cut to, cutaway, fade (?:in|out|to), smash cut, dissolve to, chyron, "
    "screen (?:recording|capture|share), (?:wide|medium|establishing) shot, "
    "background music, stage directions?, (?:production|director'?s?|camera|delivery) notes?, "
    "notes? (?:to|for) (?:the )?editors?, visuel, efectos? de sonido, texto en pantalla, einblendung, "
    "画面, 镜头, 音效, 字幕, 映像, 効果音, テロップ, 화면, 효과음, 자막, видеоряд, титры?"
)
# These also open ordinary sentences, so they count only in brackets or in a script.
_LIKELY_CUES = _any(
    "video, music, sound, graphics?, animation, camera, (?:\\w+ )?shot, "
    "scene, setting, transition, text, overlay, super, "
    "caption, image, footage, clip, screen, screenshot, slide, montage, background, insert, cue, direction, "
    "close up, pov, editor(?:'?s? notes?)?, edit, props?, lighting, cut, pron, show, action, todo, "
    "música, musique, musik, bild, imagen, imagem, escena, cena, scène, szene, sonido, plano, "
    "音乐, 场景, 音楽, 음악, музыка, кадр"
)
SURE_CUE = _compile(rf"{_SURE_CUES}{_NUMBERED}?(?: ?[/&+] ?[\w -]+)?")
LIKELY_CUE = _compile(rf"{_LIKELY_CUES}{_NUMBERED}?(?: ?[/&+] ?[\w -]+)?")
# As in "B-ROLL OF THE OVEN", which has no colon.
CAPITALISED_CUE = _compile(rf"(?-i:(?=[A-Z-]{{3}})){_SURE_CUES}(?-i:(?! [a-z]))(?![\w'’])")
SPEAKER = _compile(
    _any(
        r"narrator, narration, (?:co )?host, presenter, voice over, v[./]?o\.?, speaker, announcer, anncr, "
        "interviewer, interviewee, guest, anchor, talent, creator, human, assistant, "
        "dialogue, spoken, script, audio, on camera, a roll, "
        "say, narradora?, narración, narração, locutora?, a?presentadora?, voz en off, voix off, narrateur, "
        "narratrice, narratore, sprecher(?:in)?, erzähler(?:in)?, "
        "moderator(?:in)?, 旁白, 解说, 主持人, 口播, "
        "ナレーション, ナレーター, 내레이션, диктор, ведущ(?:ий|ая), рассказчик"
    )
    + rf"{_NUMBERED}?(?: ?[/ ] ?(?:v[./]?o\.?|voice[ -]?over|narrat\w+|host|dialogue))?"
)
BEAT = _compile(
    _any(
        "(?:the |opening )?hook, intro(?:duction)?, outro, cold open, "
        "cta, call to action, body, main content, "
        "opening, closing, conclusion, recap, payoff, set up, wrap up, sign off, teaser, problem, solution"
    )
    + "|"
    + _any("beat, act, part, section, segment, chapter, scene")
    + _NUMBERED
)
_SCRIPT_BEATS = _any("hook, intro, outro, cold open, cta, call to action")
SCRIPT_BEAT = _compile(rf"\b(?:{_SCRIPT_BEATS}\b|{_CLOCK_RANGE}|{_SECONDS_RANGE}|0:\d\d)")
_INNER_LABELS = _any(
    r"narrator, narration, host, voice over, v\.?o\.?, audio, "
    r"visuals?, b roll, sfx, on screen text, (?-i:MUSIC)"
)
# The space before a label that follows a sentence on the same line.
INNER_LABEL = _compile(
    rf" (?<=\D[.!?|\"”)\]] )(?=\**+(?-i:(?=[A-Z])){_INNER_LABELS}(?: \([^()]{{1,30}}\))?\**+:)"
)
SURE_METADATA = _compile(
    _any(
        "(?:video |working |episode )?title, "
        "(?:total |estimated |approximate |approx\\. |spoken )*word count, "
        "(?:total |estimated |target |video )+(?:length|duration|time|words), "
        "(?:total |estimated |target )?run time, "
        "target audience, hashtags, thumbnail(?: (?:text|idea))?"
    )
)
LIKELY_METADATA = _compile(
    _any(
        "duration, length, audience, tone, style, format, platform, "
        "topic, author, writer, written by, client, date, "
        "version, draft, status, tags, keywords, description, sources?, "
        "cast, characters, location, goal, objective"
    )
)
# Words that a speaker says before a colon, however often.
SPOKEN_LEAD = _compile(
    _any(
        r"notes?, nb, p\.?s\.?, warning, caution, (?:pro )?tip, "
        r"example, remember, important, first, second, third, "
        "next, then, finally, step, number, reason, rule, myth, "
        "(?:fun )?fact, question, answer, result, update, "
        "translation, spoiler, hint, lesson, mistake, option, day, "
        "bonus, truth, reality, ok, okay, so, and, but, now"
    )
    + rf"{_NUMBERED}?|(?:the|a|an|my|our|your|one|i|we|you|he|she|it|they) .*"
)
NOTES_HEADING = _compile(
    _any(
        "(?:post )?production (?:notes?|tasks|checklist|details), (?:video |seo )+metadata, "
        "(?:editor|editing|director|delivery|filming|script)(?:'?s)? notes?, "
        "notes? (?:for|to) (?:the )?editors?, "
        "shot list, b roll (?:list|ideas|suggestions), (?:thumbnail|title) (?:ideas?|options|suggestions), "
        "(?:video|youtube) description, related videos, works cited, bibliography"
    )
)
LIKELY_NOTES_HEADING = _compile(
    _any(
        "notes, metadata, sources, references, description, tags, hashtags, thumbnail, cast, characters, "
        "learning objectives, version history"
    )
)
SCRIPT_HEADING = _compile(_any("(?:the |full |video |final |voice over )?(?:script|transcript)"))

_DELIVERY = _any(
    "(?:(?:a|long|short|brief|dramatic|small|slight) )*(?:pause|"
    "beat)s?(?: for [\\w ]+)?, silence, applause, laughter, "
    "(?:laugh|chuckl|sigh|smil|grin(?:n)?|whisper|wink|nod(?:d)?|shrug(?:g)?|gasp|cough)(?:e?s?|ing), "
    "music, inaudible, crosstalk, cont'?d, continued, v\\.?o\\.?, "
    "o\\.s\\., (?:to|on|off) (?:camera|screen), clears throat"
)
# What stands between brackets, when it is a cue wherever it is found.
BRACKETED_CUE = _compile(
    rf"(?:{_DELIVERY}|{_CLOCK_RANGE}|00?:\d\d(?::\d\d)?)[.!]?\Z|"
    rf"{_SURE_CUES}(?:\b(?! [a-z])|(?<=to) |(?<=roll) |(?<=shot) )"
    rf"|{_LIKELY_CUES}{_NUMBERED}? ?(?::|[–—-] )|word count\b|"
    rf"(?:\w+ ){{0,3}}music (?:plays|playing|fades|swells|starts|stops)"
)
PRODUCTION_WORD = _compile(
    r"\b"
    + _any(
        "camera, b roll, music, sfx, on screen, cuts? to, "
        "fades? (?:in|out|to), close up, zooms?, montage, footage, "
        "animation, graphics?, logo, shot of, voice over"
    )
    + r"\b"
)
SCENE_LINE = re.compile(
    r"(?:\d+\.? +)?(?:INT|EXT|INT\.?/EXT|I/E)[. ] ?[A-Z0-9].*"
    r"|(?:FADE (?:IN|OUT|TO \w+)|(?:\w+ )?CUT TO(?: BLACK)?|DISSOLVE TO|END OF (?:SCRIPT|VIDEO|SCENE))[.:]?"
)
# Action is told in the third person, so these words mark speech.
ADDRESS = re.compile(r"\b(?:I|[Yy]our?|[Ll]et['’]s|[Ww]e(?! see| hear))\b|\?")
# What a chat model says before and after the draft that it was asked for.
PREAMBLE = _compile(
    r"(?:(?:sure|certainly|of course|absolutely|okay)\W+)?(?:here(?:['’]s|"
    r" is)|below is) (?:a|an|the|your) .*\bscript\b.*"
)
SIGN_OFF = _compile(
    r"(?:let me know if you|would you like me to|want me to|feel free to (?:adjust|tweak|modify))\b.*"
)

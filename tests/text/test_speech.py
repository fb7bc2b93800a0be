import csv
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from draftjury.datasets.documents import read_document
from draftjury.errors import InputError
from draftjury.text.markup import blank_hidden, without_hidden
from draftjury.text.speech import LAYOUTS, spoken
from draftjury.text.words import count_words, words


def said(text):
    speech = spoken(text)
    return [speech.text[start:end] for start, end in words(speech.text)]


# In each script the speech is "one two three four", and nothing else is.
SCRIPTS = {
    "bold cues": "**[VISUAL: a map]**\n\none two [B-ROLL: ships] three\n\n**[Cut to the host]**\n\nfour",
    "round cues": "(B-roll: ships at sea)\none two (pause) three (SFX: a bell) four",
    "italic directions": "HOST: one two.\n\n*(She walks to the board.)*\n\n"
    "*Camera pans left.*\n\nHOST: three four.",
    "voice-over": "HOST (V.O.): one two\n\n**HOST (on camera):** (smiling) three\n\nfour",
    "one narrator label": "Narrator: one two three four",
    "label on its own line": "**NARRATOR**\none two.\n\n**NARRATOR (V.O.)**\nthree four.",
    "label as a heading": "## Scene 1\n### Visual\nA map of Spain.\n### Narration\none two.\n"
    "## Scene 2\n### Visuals\nShips.\n### Narration\nthree four.",
    "named speakers": "Ada: one\nBen: two\nAda: three\nBen: four",
    "a guest who speaks once": "**Host:** one two.\n**Dr. Lee:** three.\n**Host:** four.",
    "bracketed speakers": "[HOST]: one two.\n[GUEST] three four.",
    "timestamps": "[00:00] one\n[00:05] two\n(0:10-0:15) three\n0:15 - 0:20: four",
    "transcript": "0:00\none two\n0:04\nthree\n12:08 four",
    "timed speakers": "[00:01] Ada: one\n[00:02] Ben: two\nAda (00:03): three\n00:04 Ben: four",
    "beat sheet": "HOOK (0-3s): one\nBody (3-20s): two three\nCTA: four",
    "bold beats": "**Hook:** one two\n\n**CTA:** three four",
    "timed headings": "Hook (0:00-0:15)\none two.\n\n0:15 - 1:00 The Problem\nthree four.",
    "capital headings": "INTRO\n\none two.\n\nWHY IT MATTERS\n\nthree.\n\nOUTRO\n\nfour.",
    "labelled cues": "VISUAL: A map.\nVO: one two\nMusic: rising strings\nText: BUY NOW\nVO: three four",
    "bulleted scenes": "1. **Scene 1: The port**\n- **Visual:** ships\n- **Voiceover:** one two\n\n"
    "- **Visual:** a map\n- **Voiceover:** three four",
    "cue above its text": "**Visual:**\nA map of Spain.\n\n**Narration:**\none two\n\n"
    "**Visual:**\n\n- ships\n\n- gulls\n\nthree four",
    "cue and speech on a line": "Visual: a map. VO: one two\nVisual: ships | Narrator: three four",
    "speech and cue on a line": "VO: one two. Visual: a map\nVO: three four. SFX: a bell",
    "a list under a cue": "[VISUAL: a montage of]\n- ships\n- gulls\n\nHOST: one two\n\nthree four",
    "metadata": "Title: Ships\nDuration: 3 minutes\nTone: warm\n\n[Open on a port]\n"
    "HOST: one two three four\n\n*Word count: 4*",
    "front matter": "---\ntitle: Ships\ntags:\n  - sea\n---\none two three four",
    "production notes": "one two three four\n\n## 🎬 Production Notes\n\nUse a drone.\n\n### Music\nStrings.",
    "bold production notes": "one two three four\n\n**Production notes:**\n- Use a drone.",
    "chat around the draft": "Sure! Here's a script on ships:\n\none two three four\n\n"
    "---\n\nLet me know if you want changes!",
    "code and comments": "one <!-- check --> two\n\n```python\nprint(1)\n"
    "```\n\n%% slower %%three <b>four</b>",
    "a fenced draft": "```markdown\n# Ships\none two\n[VISUAL: a map]\nthree four\n```",
    "links": "![a map](map.png) [one two](https://example.com/a_(b)) three[^1] `four`\n\n[^1]: A source.",
    "underlined headings": "Ships\n=====\none two\n\nThe port\n--------\nthree four",
    "quoted narration": '**NARRATOR**:\n"one two"\n\n**Key points**:\n- ships\n\n'
    '**NARRATOR**:\n"three\n\nfour"\n\nShow the map.',
    "quoted and unquoted": 'HOST: "one"\n\nHOST: two\n\nthree four',
    "slides": "# Ships\nA slide\nnotes:\none two\n\n---\n\nNo notes here\n\n"
    "---\n- a list\n\nnotes: three (four)",
    "speaker notes": "## Slide 1\nShips\n**Speaker notes:** one two\n"
    "## Slide 2\nGulls\n**Speaker notes:** three four",
    "table": "A video on ships\n\n| Time | Visual | Audio |\n|--|--|--|\n"
    "| 0:00 | A map | one two |\n| 0:05 || VO: three<br>SFX: bell<br>four |",
    "table with a sound column": "Shot | Audio / SFX | Narration\n--|--|--\n"
    "map | bell | one two\nport | gulls | three four",
    "table with tabs": "VIDEO\tAUDIO\nA map\tone two\nShips\tMUSIC: strings. NARRATOR: three four",
    "table and an outro": "| Visual | Audio |\n|--|--|\n| A map | one two |\n\nHOST: three four",
    "screenplay": "FADE IN:\n\nINT. PORT - DAY\n\nAda walks in.\n\n    ADA\n  (quietly)\n"
    "  one two\n\nShe sits.\n\nBEN (O.S.)\nthree\nfour\n\nCUT TO:",
    "screenplay without scenes": "ADA\none\n\nBEN\n(grinning)\ntwo\n\nADA\nthree\n\nBEN\nfour",
    "scene headings with labels": "INT. STUDIO - DAY\n\nHOST: one two\n\n"
    "THE BIG IDEA\n\nthree.\n\nHOST: four",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n(door slams)\n- one <i>two</i>\n\n2\n"
    "00:00:02,000 --> 00:00:03,000\nADA: three [music] four\n",
    "vtt": "WEBVTT\n\nNOTE a remark\n\nintro\n00:01.000 --> 00:02.000 align:middle\n"
    "<v Ada>one two\n\n00:02.000 --> 00:03.000\n♪ strings ♪ three four",
    "windows line ends": "# Ships\r\n\r\nHOST:\r\none two\r\n[cut]\r\nthree four\r\n",
    "dashed labels": "NARRATOR — one two\nVISUAL — A map.\nSFX - a bell\nVO - three four",
    "bold labels without colons": "**NARRATOR** “one two”\n\n**Visual** A map.\n\n**NARRATOR** “three four”",
    "cues in capitals": "HOST: one two\n\nB-ROLL OF THE PORT AT DAWN.\n\nHOST: three four",
    "other brackets": "{B-roll: a port}\none two <pause> three\n<<VISUAL: a map>>\n// check this\nfour",
    "action in italics": "HOST: one two three.\n\n*She nods.*\n\nHOST:\n*four [SFX: a bell]*",
    "speech in italics": "[VISUAL: a map]\n\n*one two.*\n\n[VISUAL: a port]\n\n*three four.*",
    "sound beside a voice": "Video: A map.\nAudio: Piano.\nVO: one two\n\n"
    "Video: A port.\nAudio: Gulls.\nVO: three four",
    "audio as the voice": "Video: A map.\nAudio: one two\n\nVideo: A port.\nAudio: three four",
    "turns as headings": "### Human: one two?\n\n### Assistant: three four.",
    "a wrapped cue": "VISUAL: A map of the port at dawn, "
    "with the ships coming in one\nby one.\nVO: one two three four",
    "no-break spaces": "#\xa0Ships\n\nVISUEL\u202f: un port\n\nVOIX\xa0OFF\xa0: one two three four",
    "say and show": "**Say:** one two\n\n**Show:** A map.\n\n**Say:** three four",
    "meeting transcript": "Ada Lovelace  0:00\none two.\n\nSpeaker 2  12:04\nthree four.",
    "narrated slides": "Slide 1: Ships\n- hull\nNarration: one two\n\n"
    "Slide 2: Gulls\n- wing\nNarration: three four",
    "marp": "---\nmarp: true\n---\n<!-- _class: lead -->\nShips\n"
    "<!-- one two -->\n\n---\nGulls\n<!--\nthree four\n-->",
    "pandoc": "## A\n- hull\n\n::: notes\none two\n:::\n\n## B\n- wing\n\n::: notes\nthree four\n:::",
    "table of speakers": "| Speaker | Line |\n|--|--|\n| Ada | one two |\n| Ben | three four |",
    "spanish": "**NARRADOR:** one two\n\n[Un puerto]\n\n**MÚSICA:** suave\n\n**NARRADOR:** three four",
    "german table": "| Bild | Ton |\n|--|--|\n| Ein Hafen | one two |\n| Möwen | three four |",
    "chinese": "【画面：港口】\n旁白：one two\n（镜头推近）\n旁白：three four\n画面：地图",
    "japanese": "ナレーション：one two\n（効果音）\nナレーション：three four",
    "Otter": "SUMMARY KEYWORDS\nships, tide, port\n\nSPEAKERS\nAda Lovelace, Ben\n"
    "\nAda Lovelace  0:00  \none two.\n\nUnknown Speaker  0:04\nthree four.\n\n"
    "Transcribed by https://otter.ai",
    "Otter with a name in lower case": "Speaker 1  0:00\none two.\n\nben  1:04\nthree four.\n\n"
    "Transcribed by https://otter.ai\n",
    "Rev": "Speaker 1 (00:01):\none two.\n\nAda King (00:05):\nthree.\n\n(01:20)\nfour.",
    "Whisper": "[00:00.000 --> 00:05.000]  one two\n[00:05.000 --> 00:07.000]  three four",
    "WhisperX": "[SPEAKER_00]: one two\n[SPEAKER_01]: three four",
    "Zoom": "[Ada King] 10:01:02\none two\n\n[ben] 10:01:09\nthree four",
    "timed names in any case": "00:00:02 Ada King: one\n00:00:03 ben lee: two\n"
    "00:00:04 Ada King: three\n00:00:05 ben lee: four",
    "names in lower case": "ada: one\nben: two\nada: three\nben: four",
    "Premiere": "00:00:00:00 - 00:00:05:12\nSpeaker 1\none two.\n\n"
    "00:00:05:12 - 00:00:09:00\nUnknown\nthree four.",
    "Premiere with names": "00;00;00;00 - 00;00;05;12\nAda\none.\n\n00;00;05;12 - 00;00;09;00\n"
    "Ben\ntwo.\n\n00;00;09;00 - 00;00;12;00\nAda\nthree.\n\n00;00;12;00 - 00;00;14;00\nBen\nfour.",
    "Teams": "Ada King started transcription\n\nAda King   0:03\none two.\n\n"
    "Lee, Ben   0:09\nthree four.\n\nAda King stopped transcription",
    "Meet": "Attendees\nAda King, Ben Lee\nTranscript\n"
    "This editable transcript was computer generated and might contain errors. People can also chang"
    "e the text after it was created.\n"
    "Ada King: one\nBen Lee: two\n00:05:00\nAda King: three\nBen Lee: four\n"
    "Meeting ended after 00:10:11 👋",
    "a footer in the text": "(Transcribed by TurboScribe.ai. Go Unlimited to r"
    "emove this message.) one two three four",
    "times in the text": "(0:00) one two (0:03) three (1:05) four\n\n"
    "(Transcribed by TurboScribe.ai. Go Unlimited to remove this message.)",
    "captions with credits": "1\n00:00:01,000 --> 00:00:02,000\n>> ann: one\n\n2\n"
    "00:00:02,000 --> 00:00:03,000\n>> Bo: two (LAUGHS) three\n\n3\n00:00:03,000 --> 00:00:04,000\n"
    "{\\an8}four\n\n4\n00:00:05,000 --> 00:00:06,000\nSubtitles by the Amara.org community",
    "roll-up captions": "WEBVTT\nKind: captions\n\nSTYLE\n::cue {color: red}\n\n"
    "00:01.000 --> 00:02.000\none\n\n00:02.000 --> 00:03.000\none\ntwo\n\nNOTE x y\n\n"
    "00:03.000 --> 00:04.000\none\ntwo\nthree\n\nabc-1\n00:04.000 --> 00:05.000\ntwo\nthree\nfour",
    "growing captions": "1\n00:00:01,000 --> 00:00:02,000\none\n\n2\n"
    "00:00:02,000 --> 00:00:03,000\none two\n\n3\n00:00:03,000 --> 00:00:04,000\nthree\n\n4\n"
    "00:00:03,000 --> 00:00:04,000\nthree four",
    "an empty caption": "WEBVTT\n\n00:01.000 --> 00:02.000\n\nNOTE skip\nthis\n\n"
    "00:02.000 --> 00:03.000\none two three four",
    "fountain in any case": "int. port - day\n\nADA (cont'd)\n_one_ two\n[[a note]]\nthree\n\n"
    "CUT TO:\n\nÉLOÏSE\nfour\n\nBANG",
    "a screenplay in Markdown": "# The Port\n\n**INT. PORT - DAY**\n\nAda walks in.\n\n**ADA**\n\n"
    "*(quietly)*\n\none two.\n\nShe sits.\n\nLATER\n\nShe stands.\n\n**BEN**\n\nthree four.",
    "centred names": "### INT. PORT - DAY\n\nAda walks.\n\n<center>ADA</center>\n"
    "> one two\n\n<center>BEN</center>\n> three four",
    "Google Docs Markdown": "# **Ships**\n\n\\[VISUAL: a map\\]\n\n"
    "one two\\! ![alt text][image1]\n\n\\[VISUAL: port\\]\n\n**HOST:** three four[^1]\n\n"
    "[^1]:  A source.\n\n    More of it.\n\n[image1]: <data:image/png;base64,AAAA>",
    "reference links": '[one][a] [two] [three][] four\n\n[a]: http://x.y "Title"\n'
    "[two]: <http://x.y>\n[Three]: /page",
    "thinking with no opening tag": "I need to plan.\n</think>\n\none two three four",
    "scenes as forms": "## Scene 1\n**Duration:** 4s\n**Narration:** one two\n"
    "**Key idea:** ships\n\n## Scene 2\n**Narration:**\nthree four\n\n**Checklist:**\n- mic on\n\n"
    "## After\nUpload it.",
    "block-quoted narration": "## Scene 1\n**[SCREEN: x]**\n**Voiceover (warm):**\n> one two\n\n"
    "**Actions:**\n1. Click\n2. Type\n\n## Scene 2\n**Voiceover:**\n> three four\n\nScroll down.\n\n"
    "| a | b |\n|-|-|\n| x | y |",
    "a voice column": "Time\tWhat happens\tVoice\n0:00\tA map\tone two\n0:05\tShips\tthree four",
    "a table for each scene": "## Scene 1\n\n| Video | Audio |\n|--|--|\n| A map | one two |\n\n"
    "## Scene 2\n\n| Video | Audio |\n|:-:|:-:|\n| A map | three four |\n\n| Asset | Owner |\n|-|-|\n"
    "| Map | Ada |",
    "other comments": "one two\n\n[//]: # (slow here)\n\nthree {>>why<<} four",
    "cues labelled in brackets": "**[VISUAL]** A map\n\n**NARRATOR:** one two\n\n[VISUAL] A port\n"
    "[VO] three four",
    "speech after a cue": "[B-ROLL] one two.\n\n[B-ROLL] three four.",
    "speech in brackets": '[Visual: a map]\n[Voiceover: "one two"]\n[Host: nods]\n[Voiceover: "three four"]',
    "fields that are not bold": "Image prompt: a map\nNarration: one two\n\nImage prompt: a port\n"
    "Narration: three four",
    "no-break hyphens": "**On‑screen:** A map\n\n**Voice‑over:** one two\n\nB‑roll: a port\n\nVO: three four",
    "a sound column first": "| Visual | Audio | Script |\n|-|-|-|\n| A map | Piano | one two. |\n"
    "| Ships | Gulls | three four. |",
    "a column of narrators": "| Narrator | Line |\n|-|-|\n| Ada | one two. |\n| Ben | three four. |",
    "labels down the side": "| | |\n|-|-|\n| **Visual** | A map of the port |\n"
    "| **Voiceover** | one two three four. |\n"
    "| **Duration** | 10 seconds |",
    "a table between sections": "## Before you record\n\n"
    + "- Close every other window.\n" * 9
    + "\n## Hook\n\n**Voiceover:**\none\n\n## Shot list\n\n| Visual | Voiceover |\n|-|-|\n"
    "| A map | two three |\n\n"
    "## Outro\n\nfour",
    "a plan of the music": "[A map of the harbour at dawn, with gulls]\n\none two\n\n"
    "[The port, as the ships come in]\n\n"
    "three four\n\n| Visual | Audio |\n|-|-|\n| Map | Piano |",
    "block quotes without labels": "## 0:00\n\nA map.\n\n> one two\n\n## 0:10\n\nA port.\n\n> three four",
    "quotations without labels": '## Intro\n\n"one two"\n\n## Outro\n\n"three four"\n\n## Tips\n\n- Smile.',
    "a note among the quotations": '**VO:**\n> "one"\n\n> **Legal:** Keep it.\n\n**VO:**\n> "two"\n\n'
    '#### Map\n> "three four"',
    "a description for the upload": "[A map]\n\none\n\ntwo\n\n[A port]\n\nthree\n\nfour\n\n## Description\n"
    "\nOn ships.",
    "chat with no rule": "Here is your script:\n\none two three four\n\nLet me know if you want it shorter.",
    "a table of contents": "[Ships 1](#ships)\n\n[Gulls [2](#gulls)](#gulls)\n\n# Ships\n\n"
    "one two three four",
    "contents with pages": "# Ships\n\nContents\n\nThe port\t1\n\nThe wreck ..... 12\n\n## The port\n\n"
    "one two three four",
    "YouTube's panel": "0:099 secondsone two\n0:5959 secondsthree\n1:051 minute, 5 secondsfour",
    "Teams, with names on their own lines": "".join(
        f"0:0:{at}.0 --> 0:0:{at}.9\n{'Ada King' if at % 2 else 'Ben Lee'}\n{word}\n"
        for at, word in enumerate(["one", "two", "three", "four"])
    ),
    "Slidev": "---\ntheme: seriph\n---\n# Ships\n<!-- one two -->\n\n---\n# Gulls\n<!-- three four -->",
    "Fathom": "0:00 - Ada King (Acme)\n  one two.\n\n0:09 - Ben Lee (Acme)\n  three four.",
    "Zoom's captions": "WEBVTT\n\n00:01.000 --> 00:02.000\nAda King (she/her): one\n\n"
    "00:02.000 --> 00:03.000\n"
    "Lee, Ben: two\n\n00:03.000 --> 00:04.000\nCy Poe | Acme: three four",
    "dialogue in block quotes": "### INT. PORT - DAY\n\nAda walks.\n\n> **ADA**\n> one two\n\n> **BEN**\n"
    "> three four",
    "all of Fountain": "Title: X\nAuthor: Me\n\n# Act 1\n\n= synopsis here\n\n.FLASHBACK\n\n"
    "!BANG\nA door.\n\n@McClane\none /* cut\nthis */ two [[note]]\n  \nthree\n\n> THE END <\n\nBEN ^\n"
    "(*low*)\n~four\n\n/*\nADA\ncut\n*/\n\n> Burn to white.\n\n===",
}

PARAGRAPH = "The baker woke at four, and nobody else did. " * 5
PROSE = [
    f"# # # # The Baker {PARAGRAPH}",
    f"Title: The Baker {PARAGRAPH}\n\nShe slept.",
    f"She read it.\n\n[{PARAGRAPH}]\n\nShe slept.",
    f"A fine game.\n\nVisuals: {PARAGRAPH}\n\nPlay it.",
    f"{PARAGRAPH}\n\nnotes: none\n\n---\n\n{PARAGRAPH}\n\nnotes: few",
    f"{PARAGRAPH}\n\n```\nCome home. Now.\n```\n\nShe went.\n\n```\nToo late.\n```\n\nShe slept.",
    "[It is all in brackets. It goes on.]",
    "**Fresh bread every morning**",
    "It was 100%% sure.\n\nShe left.\n\nIt was 50%% sure.",
    "Version history\n\nThe first bread was flat.",
    "She left (nobody knew why) and came back (twice).\n\n(He never asked.)",
    "Note: the door sticks.\n\n---\n\nNote: so does the window.\n\n---\n\nNote: run.",
    "He had one rule: never look back.\nMara: that was her name.",
    "Music: the food of love, they say.\n\nTime: 3:15, and raining.",
    '"Run," she said. "Now."\n\n"Where?"\n\nNO WAY OUT\n\nread the sign.',
    "She [the mayor] said it was fine [sic].",
    "3:15 came and went.\n\n4:30 pm was worse.",
    "---\n\nIt began at sea.\n\n---\n\nIt ended there.",
    "It was *very* late, and **nobody came.**\n\n**Never again.**",
    "It rained.\n\n~~~\n\nIt stopped.\n\n~~~\n\nIt rained on and on and on and on and on and on.",
    "If x < 3 and y > 2, then 50%% of f**k_ups vanish | or not.",
    "\tThe script was late, he says.\n\tThe video was worse.\n\tNobody spoke.",
    "Here's the thing: ships sink.\n\nStep 1: float.\nStep 2: keep floating.",
    "The walk was long (20 minutes) and the essay short (about 300 words).",
    "## Production\n\nCoffee grows high up.\n\n## Visuals\n\nIt is red.\n\n## Audio\n\nIt is quiet.",
    "5-10 minutes later, she left.\n\n10 to 15 seconds is all it takes.",
    'She read the log.\n\nAda: "Are you there?"\n\nHe was not.\n\nNobody came.',
    "Captions by Apple are good.\n\nThis audio was generated by a machine.",
    "Contents:\n\nA map of Route 66\n\nThat was all the box held.",
    "Fill in a | b | or c. It is up to you.",
    "Visual learners like maps (visual aids help).\n\nFinal shot: he missed.",
]


@pytest.mark.parametrize("layout", SCRIPTS)
def test_only_the_speech_of_a_script_is_left(layout):
    assert said(SCRIPTS[layout]) == ["one", "two", "three", "four"]


@pytest.mark.parametrize("text", PROSE)
def test_prose_loses_nothing(text):
    assert spoken(text).words == count_words(re.sub("(?m)^## .*", "", text))


def test_a_price_does_not_make_a_fenced_speech_code():
    assert said("# Ships\n\n**Visual:** A map of the port\n\n**VO:**\n```\nIt costs $5. Go.\n```") == [
        "It",
        "costs",
        "5",
        "Go",
    ]


def test_a_script_keeps_its_spoken_asides_and_lists():
    script = (
        "[VISUAL: a map]\nHOST: Ships are slow (but cheap).\n\n"
        "Three reasons:\n- wind\n- tide\n\nRemember: row."
    )
    assert said(script) == [
        "Ships",
        "are",
        "slow",
        "but",
        "cheap",
        "Three",
        "reasons",
        "wind",
        "tide",
        "Remember",
        "row",
    ]


@pytest.mark.parametrize(
    "text",
    [
        '# Log\n\nShe waited all night.\n\nAda: "Hello?"\n\nNothing came.\n\nAda: "Anyone there at all?"',
        "# Pans\n\nShe waited all night.\n\n## Iron\n**Pros:** It lasts.\n\n## Tin\n**Pros:** Light.",
        "<think>\nShe waited all night.",
    ],
)
def test_labels_in_a_story_or_a_review_do_not_silence_the_rest(text):
    assert "She waited all night." in spoken(text).text


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (None, "article: Note one Note two"),
        ("prose", "prose: Ships Note one B-roll a map Gulls Note two"),
        ("slides", "slides: one two"),
        ("screenplay", "screenplay: "),
    ],
)
def test_a_stated_layout_overrules_the_guess(layout, expected):
    speech = spoken("# Ships\n\nNote: one [B-roll: a map]\n\n---\n\n# Gulls\n\nNote: two", layout)
    assert f"{speech.layout}: " + " ".join(speech.text[a:b] for a, b in words(speech.text)) == expected
    assert speech.total_words == 9


def test_a_stated_screenplay_has_notes_without_a_scene_heading():
    assert spoken("ADA\none [[cut this]] /* and this */ two", "screenplay").text.split() == ["one", "two"]


def test_an_unknown_layout_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match=r'no layout "play".*screenplay'):
        spoken("Ships sink.", "play")


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("<think>Plan.</think>\n---\nauthor: Ada\n---\nShips <!-- Ada --> sink.", "Ships sink."),
        ("Ships %% Ada %% sink. ![](data:image/png;base64,QUJD)", "Ships sink. ![]()"),
        ("Ships[a] sink.\n[a]Says who?", "Ships sink."),
        ("Title: Ships\nAuthor: Ada\n\nINT. PORT\n\n/* Ada */ Gulls. [[Ada]]", "INT. PORT Gulls."),
        ("Type `<!-- this -->`, see [[Ships]] and /* that */ <!-- or", None),
        ("---\nmarp: true\n---\n<!-- _class: lead -->\n<!-- Ships sink. -->", "<!-- Ships sink. -->"),
    ],
)
def test_hidden_parts_are_cut_or_blanked(text, seen):
    assert without_hidden(text).split() == (seen or text).split()
    assert "".join(blank_hidden(text).split()) == "".join((seen or text).split())
    assert len(blank_hidden(text)) == len(text)


PIECES = [
    *"[]()*_`#|<>:\"-\n\t\r ", "\n\n", "---\n", "```", "<!--", "-->", "%%", "HOST:",
    "notes:\n", "VISUAL:", "0:00", "{", "}", "...", "--", "ก", "\u0301", "\ud800", "---\nmarp: true\n",
    "word ", "Word.", "字", "é", "<br>", "](x)",
    "| Audio | Visual |\n", "INT. A\n", "ADA\n", "00:01.000 --> 00:02.000\n",
]  # fmt: skip


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(PIECES) | st.sampled_from(list(SCRIPTS.values())) | st.text(max_size=3), max_size=30
    ),
    st.none() | st.sampled_from(LAYOUTS),
)
def test_speech_is_the_draft_with_parts_blanked(pieces, layout):
    text = "".join(pieces)
    speech = spoken(text, layout)
    assert all(
        kept == original or (kept == " " and original != "\n")
        for kept, original in zip(speech.text, text, strict=True)
    )
    assert speech.words == len(words(speech.text))


SENTENCES = st.lists(
    st.sampled_from(
        [
            "the",
            "host",
            "music",
            "video",
            "scene",
            "notes",
            "script",
            "visual",
            "cut",
            "one",
            "I",
            "you",
            "3:15",
            "(so)",
            "well-known",
        ]
    ),
    min_size=4,
    max_size=40,
).map(lambda drawn: f"She said {' '.join(drawn)} again.")


@settings(max_examples=80)
@given(st.lists(SENTENCES, min_size=1, max_size=8), st.sampled_from([" ", "\n", "\n\n", "\n\n---\n\n"]))
def test_sentences_are_all_spoken_and_cues_between_them_add_nothing(sentences, gap):
    count = count_words(" ".join(sentences))
    assert spoken(gap.join(sentences)).words == count
    script = "".join(f"## Part\n\n[B-roll: a map]\n\n**HOST:** {sentence}{gap}\n" for sentence in sentences)
    assert spoken(script).words == spoken(script.replace("\n", "\r\n")).words == count


@pytest.mark.parametrize("text", ["", "# Ships", "[VISUAL: a map]", "[A door opens]", "SFX: a bell"])
def test_a_draft_of_cues_alone_has_no_speech(text):
    assert spoken(text).words == 0


def test_no_real_story_or_summary_loses_a_paragraph(public_data):
    for name in (
        "hanna/drafts",
        "hanna/unrated-drafts",
        "ttcw/drafts",
        "confederacy/drafts",
        "summeval/drafts",
    ):
        for line in (public_data / f"{name}.jsonl").read_bytes().splitlines():
            text = json.loads(line)["text"]
            assert spoken(text).words >= 0.95 * count_words(text) - 1, text[:80]


@pytest.mark.parametrize("name", ["advanced-features", "synapse-fundamentals"])
def test_real_cue_scripts_say_what_their_narrator_says(public_data, name):
    text = read_document(public_data / "video-scripts" / "bracket-cues" / f"{name}.md")
    assert spoken(text).words == count_words(" ".join(re.findall(r'NARRATOR\*\*:\n(".*")', text))) > 200


@pytest.mark.parametrize("name", ["ian", "lee"])
def test_real_tables_say_their_audio_column(public_data, name):
    text = read_document(public_data / "video-scripts" / "av-table" / f"{name}.md")
    assert spoken(text).words == count_words(" ".join(re.findall(r"(?m)^\|([^|]*)", text)[2:]))


def test_real_slides_say_their_notes(public_data):
    decks = sorted((public_data / "video-scripts" / "slides-with-notes").glob("*.md"))
    assert len(decks) == 6
    for text in map(read_document, decks):
        notes = " ".join(slide.partition("notes:")[2] for slide in text.split("\n---"))
        assert spoken(text).words == pytest.approx(
            count_words(re.sub(r"(?s)%%.*?%%|```.*?```", "", notes)), rel=0.02
        )


@pytest.mark.parametrize(
    "name",
    [
        "byte-pair-encoding-tokenization",
        "transformer-models-encoders",
        "what-is-the-bleu-metric",
        "what-is-transfer-learning",
    ],
)
def test_a_real_script_and_its_captions_agree(public_data, name):
    script = public_data / "video-scripts" / "script-and-srt" / f"{name}.md"
    captions = script.with_suffix(".srt")
    heard = spoken(read_document(captions)).words
    assert heard == spoken(captions.read_text(encoding="utf-8")).words
    assert heard == pytest.approx(spoken(read_document(script)).words, rel=0.05)


def test_real_stories_keep_their_published_word_counts(public_data):
    folder = public_data / "story-bench"
    with (folder / "code-scores.csv").open(encoding="utf-8") as file:
        published = {(row["task"], row["writer"]): int(row["words"]) for row in csv.DictReader(file)}
    with (folder / "drafts.jsonl").open(encoding="utf-8") as file:
        drafts = [draft for draft in map(json.loads, file) if len(draft["text"]) > 1000]
    # The source splits at spaces alone, so it counts two words joined by a dash as one.
    ratios = [
        spoken(re.sub(r"(?<=\S)[—–…](?=\S)", "-", d["text"])).words / published[d["task"], d["writer"]]
        for d in drafts
    ]
    assert sum(0.98 <= ratio <= 1.01 for ratio in ratios) >= 0.95 * len(drafts)
    assert min(ratios) > 0.95


@pytest.mark.parametrize(
    "draft",
    [
        "Bread rises because yeast makes gas. ~~These words were cut.~~ The oven is hot.",
        "<html><p>Bread rises because yeast makes gas. <del>These were cut.</del> The oven is hot.</p>",
        "<html><style>.c1{text-decoration:line-through}</style><p>Bread rises because yeast makes gas. "
        '<span class="c1">These were cut.</span> The oven is hot.</p>',
    ],
)
def test_struck_out_words_are_not_spoken(tmp_path, draft):
    (tmp_path / "draft").write_text(draft)
    assert spoken(read_document(tmp_path / "draft")).words == 10


def test_a_name_that_is_sung_in_captions_is_spoken():
    lines = [
        "Mary Jane",
        "will you come home",
        "Mary Jane",
        "it is late",
        "the fire is out",
        "and so am I",
        "so come",
    ]
    text = "".join(f"00:0{at}.000 --> 00:0{at}.900\n{line}\n\n" for at, line in enumerate(lines))
    assert said(text) == " ".join(lines).split()


def test_a_reveal_deck_says_its_notes_and_is_known_by_its_own_words(tmp_path):
    slide = '<section><h2>Ships</h2><p>A map</p><aside class="notes">{}</aside></section>'
    (path := tmp_path / "deck.html").write_text(
        f"<html>{slide.format('one two')}{slide.format('three four')}"
    )
    assert said(read_document(path)) == ["one", "two", "three", "four"]
    assert "Speaker" not in read_document(path, lambda _, convert: convert().unabridged)

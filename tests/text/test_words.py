import random
import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from draftjury.text.words import count_words, is_english, sentences, words


def cut(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Don’t pay $1,000.50" - a well-known tip!', "Don’t pay 1,000.50 a well-known tip"),
        ("wait—no...yes--go 🙂", "wait no yes go"),
        ("我用GPT-4写。", "我 用 GPT-4 写"),
        ("これはペン", "こ れ は ペ ン"),
        ("मैं हिंदी बोलती हूँ।", "मैं हिंदी बोलती हूँ"),
        ("cafe\u0301 안녕 하세요", "cafe\u0301 안녕 하세요"),
    ],
)
def test_words(text, expected):
    assert cut(text, words(text)) == expected.split()


def test_thai_is_counted_near_its_dictionary_count():
    thai = ["วันนี้", "เรา", "จะ", "พูด", "ถึง", "การ", "เขียน", "บท", "วิดีโอ", "สำหรับ", "ช่อง", "ของ", "คุณ"]
    assert count_words("".join(thai)) == pytest.approx(len(thai), rel=0.3)


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee met J. K. Rowling at 3.30 p.m. on Monday.", "It rained."],
        ["She moved to the U.S.", "Then she left the U.S. Army."],
        ['"Why?" she asked.', '"No."', "He chose No. 5, e.g. Chanel."],
        ["the u.s. team won 3-1 .", "mr. smith was there .", "`` great , '' he said ."],
        ["it rained.", "did it stop?", "yes."],
        ["Well... maybe.", "So did I.", "Fine!"],
        ["你好。", "再见！"],
    ],
)
def test_sentences(expected):
    text = " ".join(expected)
    assert cut(text, sentences(text)) == expected


def test_wrapped_lines_and_caption_fragments_stay_whole():
    wrapped = textwrap.fill(
        "The ship that left the harbour on that cold morning carried Ada Lovelace and Ben home.", 64
    )
    assert len(sentences(wrapped)) == 1
    assert (
        len(sentences("In this video we look\n\n   \nat a metric called\n\n  \nBLEU.\n\n  \nIt is old.")) == 2
    )


def test_unpunctuated_lines_are_sentences():
    text = "Three reasons:\n  Wind\n  Tide\n\nThat is all"
    assert cut(text, sentences(text)) == ["Three reasons:", "Wind", "Tide", "That is all"]


@given(st.text(st.sampled_from("ab Z.?!\"'\n-…。字ก1") | st.characters()))
def test_spans_are_in_order_and_sentences_hold_every_letter(text):
    for spans in (words(text), sentences(text)):
        assert all(start < end for start, end in spans)
        assert all(first.end <= second.start for first, second in pairwise(spans))
    assert sum(map(str.isalnum, "".join(cut(text, sentences(text))))) == sum(map(str.isalnum, text))
    assert count_words(text) == len(words(text))


STORY = "The ship left the port at dawn, and nobody on board knew that it would not come back for a year."


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Bonjour!",
        "Kubernetes pods, Helm charts, etcd quorum, os.path, gRPC ingress, example.com, de facto CI/CD.",
        "Juan de la Cruz met Ludwig von der Leyen in Los Angeles at the café.",
        "Tokyo (東京) is large.",
        " ".join(random.Random(0).sample(STORY.split(), 20)),
    ],
)
def test_english_gets_the_benefit_of_the_doubt(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "El barco salió del puerto al amanecer y nadie sabía que no volvería.",
        "Das Schiff verließ den Hafen, und niemand wusste, dass es nicht zurückkommt.",
        "Le navire a quitté le port et personne ne le savait.",
        "J'ai vu l'océan. C'était magnifique ! L'eau s'élève, l'écume s'étale, puis s'éloigne.",
        "Het schip verliet de haven en niemand wist dat het niet terug zou komen.",
        "Laiva lähti satamasta aamulla, eikä kukaan tiennyt, että se ei enää palaisi.",
        "Kapal itu meninggalkan pelabuhan dan tidak ada yang tahu.",
        "Корабль вышел из порта на рассвете.",
        "这艘船在黎明时离开了港口，使用 GPS 导航。",
        "जहाज़ सुबह बंदरगाह से निकला और किसी को पता नहीं था।",
    ],
)
def test_other_languages_are_recognised(text):
    assert not is_english(text)


@given(st.text("ab'_- .\n9é—…|\u0301\u200b") | st.text())
def test_a_long_text_is_counted_as_its_words_are_found(text):
    long = text * 50
    assert count_words(long) == len(words(long))

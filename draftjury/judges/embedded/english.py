"""The little English that the judge knows: closed classes of words, and how to strip an ending."""

from functools import cache, lru_cache
from importlib.resources import files

from Stemmer import Stemmer


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _listed("a an the")
POSSESSIVES = _listed("my your our their its")
SUBJECTS = _listed("i he she we they")
OBJECTS = _listed("me him us them")
MODALS = _listed("can could may might must shall should will would")
FINITE_VERBS = _listed("am is are was were has had does did")
PREPOSITIONS = _listed("of to for with from at by into onto upon among during toward towards than")
PARTICLES = _listed(
    """about above across after against along around as before behind below beneath between beyond despite
    down in inside like near off on out outside over past per since through throughout under until up via
    within without"""
)
COORDINATORS = _listed("and or but nor")
SUBORDINATORS = _listed("although because if unless whereas whether while which who whom whose when where")
DEMONSTRATIVES = _listed("this that these those")
CLITICS = _listed("'s 're 've 'll 'd 'm")

FUNCTION_WORDS = (
    ARTICLES
    | POSSESSIVES
    | SUBJECTS
    | OBJECTS
    | MODALS
    | FINITE_VERBS
    | PREPOSITIONS
    | PARTICLES
    | COORDINATORS
    | SUBORDINATORS
    | DEMONSTRATIVES
    | CLITICS
    | _listed(
        """again all almost already also always another any anyone anything be been being both cannot do doing
        done each either else enough even ever every everyone everything few have having her here hers herself
        himself his how however instead it itself just least less let many maybe more most much myself neither
        never no none not nothing now often once one only other others own perhaps quite rather really same so
        some someone something still such themselves then there therefore though thus too very well what
        whatever why yes yet you yours yourself"""
    )
)

# Words that any subject may use, so sharing one says nothing about the subject.
EVERYDAY_WORDS = _listed(
    """able actually ago away back bad become became best better big bit call called came come comes
    coming day different feel felt find first found gave get gets getting give given gives go goes going
    gone good got great keep kept kind knew know known last left little long look looked looking looks lot
    made make makes making mean means need needs new next oh okay part put right said saw say saying says
    see seem seemed seems seen sure take taken takes tell thing things think thought time times told took
    tried try trying turn turned use used uses using want wanted wants way ways went"""
)

PERSONS = {
    "he": _listed("he him his"),
    "she": _listed("she her"),
    "they": _listed("they them their"),
    "it": _listed("it its"),
    "I": _listed("i me my"),
    "we": _listed("we us our"),
    "you": _listed("you your"),
}
PAST_VERBS = _listed("was were had did said")
PRESENT_VERBS = _listed("is are am has does do can will 're 'm 'll")

# How a brief asks for a piece, as opposed to what the piece is about.
INSTRUCTION_WORDS = _listed(
    """action approximately article audience avoid beginner blog brief channel clear close concise
    conversational cover create cta cue describe discuss draft end engaging ensure essay explain explainer
    focus follow format friendly hook include intro introduce introduction length line mention minute
    narrate narration narrative narrator news note open outline outro packet paragraph piece please plot
    post produce prompt reader reference research roughly script second section sentence short source
    spoken start story style summarise summarize summary talk target task text title tone topic tutorial
    video viewer visual voice voiceover word write writer written youtube

    adults bracket casual curious energetic formal funny general informal informative jargon listener
    playful punchy square teenagers upbeat witty com http https org www"""
)

# A first word that leans on something said before it.
LEANING_OPENERS = (OBJECTS - {"me", "us"}) | _listed(
    """also and another besides but finally furthermore he her his however instead lastly meanwhile
    moreover nevertheless next or otherwise she similarly their then therefore these they those thus
    yet"""
)

GREETINGS = (
    "hello",
    "hi",
    "welcome",
    "once upon",
    "in this video",
    "today we",
    "today i",
    "my name is",
    "have you ever",
    "ever wondered",
    "imagine",
)
FAREWELLS = (
    *("finally", "in conclusion", "in the end", "to sum up", "in summary", "at last", "from that day"),
    *("and so", "for watching", "subscribe", "see you", "next time", "for the first time", "no longer"),
    *("the comments", "thank you", "thanks for", "tell us", "let us know", "let me know", "learn more"),
    *("more information", "find out more", "the description", "that 's why", "that 's it", "that 's how"),
)

_UNITS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    word: str(value)
    for value, word in [
        *enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"], 2),
        *zip(range(20, 100, 10), _TENS.split(), strict=True),
    ]
}


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A key that the forms of one word share. It is only ever compared, never shown."""
    # A stemmer must not be shared among threads, and costs little to make.
    found: str = Stemmer("english", 0).stemWord(word)
    return found


@cache
def opposites() -> dict[str, set[str]]:
    """By stem, from WordNet."""
    found: dict[str, set[str]] = {}
    for line in (files(__package__) / "opposites.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#") and len(pair := {*map(stem, line.split())}) == 2:
            for one in pair:
                found.setdefault(one, set()).update(pair - {one})
    return found

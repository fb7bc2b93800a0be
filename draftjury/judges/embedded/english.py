"""The little English that the judge knows: closed classes of words, stems and opposites."""

from functools import cache, lru_cache
from importlib.resources import files

from Stemmer import Stemmer


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


MANNERS = {
    "the first person singular": _listed("i me my i'm i've i'll i'd"),
    "the first person plural": _listed("we us our we're we've we'll let's"),
    "the second person": _listed("you your you're you've you'll you'd"),
    "the past tense": _listed("was were had did said"),
    "the present tense": _listed("is are am has does do can will it's that's"),
    '"he"': _listed("he him his"),
    '"she"': _listed("she her"),
    '"they"': _listed("they them their they're"),
}
COORDINATORS = _listed("and or but nor")
NEGATIONS = _listed("not no never cannot without neither nor none nothing")
# These deny as a negation does, but too loosely to be held against a passage.
DOUBTS = _listed("lack lacks fail fails failed hardly rarely avoid if whether unless until instead rather")
CLAUSE_WORDS = _listed("but because although while whereas which so")
# They name no subject, yet turn a claim around.
POLAR_WORDS = _listed(
    "more less most least before after above below over under few many long big good bad better best"
)

FUNCTION_WORDS = (
    COORDINATORS
    | NEGATIONS
    | _listed(
        """a about above across after again against all almost along already also although always am among an
        another any anyone anything are around as at be because been before behind being below beneath between
        beyond both by can could despite did do does doing done down during each either else enough even ever
        every everyone everything few for from had has have having he her here hers herself him himself his
        how however i if in inside instead into is it its itself just least less let like many may maybe me
        might more most much must my myself near now of off often on once one only onto other others our out
        outside over own past per perhaps quite rather really same shall she should since so some someone
        something still such than that the their them themselves then there therefore these they this those
        though through throughout thus to too toward towards under unless until up upon us very via was we
        well were what whatever when where whereas whether which while who whom whose why will with within
        would yes yet you your yours yourself"""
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
LEANING_OPENERS = _listed(
    """also and another besides but finally furthermore he her him his however instead lastly meanwhile
    moreover nevertheless next or otherwise she similarly their them then therefore these they those thus
    yet"""
)
# A first word that speaks to the audience.
COMMANDS = _listed("ask check click comment follow get go imagine join leave let look meet picture please")
COMMANDS |= _listed("remember see share subscribe tell thank thanks think try watch welcome")

# WordNet pairs each word with one other, and a draft may turn "rose" into "dropped".
_LOOSE_OPPOSITES = (
    "before / after",
    "over above / under below",
    "accept approve / block oppose refuse reject veto",
    "increase raise rise rose grow grew boost gain higher more improve speed / "
    "decrease reduce fall fell drop lower less fewer shrink decline worsen slow",
    "allow help enable cause support protect / prevent block stop hinder ban oppose harm",
)

GREETINGS = "hello|hi|welcome|once upon|in this video|today we|today i|my name is|have you ever|imagine"
FAREWELLS = (
    "finally|in conclusion|in the end|to sum up|in summary|at last|and so|for watching|subscribe|see you|"
    "next time|the comments|thank you|thanks for|let us know|let me know|learn more|the description|"
    "that's why|that's it|that's how"
)

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    word: value
    for value, word in [
        *enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"], 1),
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
    """By stem."""
    lines = (files(__package__) / "opposites.txt").read_text(encoding="utf-8").splitlines()
    found: dict[str, set[str]] = {}
    # It also pairs "safe" with "dangerous" alone.
    negated = [
        f"{word} / un{word}"
        for line in lines
        for word in line.split()[:1] + line.split("/")[-1].split()[:1]
        if word[3:]
    ]
    for line in (*lines, *negated, *_LOOSE_OPPOSITES):
        if not line.startswith("#"):
            left, right = ({*map(stem, side.split())} for side in line.split("/"))
            for own, others in ((left - right, right - left), (right - left, left - right)):
                for word in own:
                    found.setdefault(word, set()).update(others)
    return found

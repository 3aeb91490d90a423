"""Telling ordinary words from names."""

from functools import lru_cache
from pathlib import Path

from spansieve.text.casing import commonest_case
from spansieve.text.pieces import PieceTokenizer

# Ordinary English words, each in the case that it mostly has. `python -m ready.words` makes the file.
WORD_LIST = Path(__file__).with_name("words.txt")

FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but by can could did do
    does each for from had has have he her here hers him his how i if in into is it its just me my no nor not now of
    off on once only or our out over please she should so some than that the their them then there these they this
    those through to too under until up us very was we were what when where which while who whom whose why with would
    yes you your""".split()  # noqa: SIM905
)

# A form's own words, which taggers take for firms and places.
FIELD_WORDS = frozenset(
    "bic chf cvv dob dr email eur fax gbp hpi iban id md mr mrn mrs ms pt ssn tel url usd zip".split()  # noqa: SIM905
)

# Within a name or an address, these have no capital.
PARTICLES = frozenset(
    """al am an auf bin d da das de dei del della delle den der des di do dos du el im la las le les los nad of pod sur
    ten ter u upon van von y""".split()  # noqa: SIM905
)

# Ordinary words that are also names, or parts of the names of firms and places. A vocabulary knows more.
AMBIGUOUS = frozenset(
    """abbey amber angel april archer art august autumn baker ball bank banks barber bass bay beach bear bell berry
    best bill bird bishop black blue bond book booth boss bridge bright brook brooks brown buck bull bush butler
    cannon capital carpenter case cash castle center centre chamber chance chase chip church city clay cliff close coach
    college company cook council county court crane cross crystal daisy dale dawn day dean dear department diamond
    doctor drew duke earl early east energy english fair faith farmer field fields fine fish fisher flint flood flowers
    ford forest foster fox frank free freeman french frost gardener gates gay gene general glass gold golden good
    grace grand grant gray great green grey group guest guy hall hand hardy harmony hart hazel head health heath high
    hill hills holly honey hood hope horn hospital house hunt hunter insurance international iris island ivy jack
    jade jewel joy judge june justice key king knight lake lamb lane law lily link little lock long lord love low
    lucky major man march mark marks marsh marshal mason may mayor miles mill miller mills moody moon more moss
    national new nice noble north nurse office olive page park parks pat patience patient pearl penny pierce pike pool
    pope port porter post potter power powers price priest prince queen rain ray read red reed rice rich river rivers
    road rob robin rock rod rose royal ruby rush sage sandy savage school sea service services sharp shepherd short
    silver singer sky small smart snow song south spring star state states steel stone storm street strong sue summer
    summers sun sunny swift systems trust union united university valley victor violet walker wall ward water waters
    way weaver weeks wells west white wild will winter wise wolf wood woods young""".split()  # noqa: SIM905
)


class Vocabulary:
    """Judges words in lower case, by the lists above and a cased vocabulary; or for an uncased one, the word list."""

    def __init__(self, tokenizer: PieceTokenizer) -> None:
        self._tokenizer = tokenizer
        self._listed = frozenset(() if tokenizer.is_cased else WORD_LIST.read_text(encoding="ascii").split())
        self.is_common = lru_cache(maxsize=1 << 16)(self._is_common)

    def _is_common(self, word: str) -> bool:
        """Tell whether it is more often an ordinary word than a name, as `hope` is."""
        if word in FUNCTION_WORDS or word in AMBIGUOUS or word in self._listed:
            return True
        return self._tokenizer.is_cased and commonest_case(word, self._tokenizer, 1) == word

    def is_word(self, word: str) -> bool:
        """Tell whether it is an ordinary word at all, as `orchestra` is, though it mostly has a capital."""
        if self.is_common(word) or word.title() in self._listed:
            return True
        return self._tokenizer.is_cased and len(self._tokenizer.split([word])[0]) == 1

import random
from dataclasses import fields
from itertools import accumulate, pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from spansieve import Document
from spansieve.text.fitting import count_reachable, fit_splitter
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter, _word_pattern
from tests import tiny
from tests.text.strategies import texts

RULES = [rule.name for rule in fields(Splitter) if rule.type is bool]
SPLITTERS = [Splitter(), Splitter(**dict.fromkeys(RULES, True)), Splitter(**dict.fromkeys(RULES, False))]


def words(text, splitter=SPLITTERS[0]):
    return [text[start:end] for start, end in splitter.words(text)]


def sentences(text):
    layout = lay_out(Document(text), Splitter())
    return [text[slice(*layout.characters(*sentence))] for sentence in layout.sentences]


def tokenised(text):
    return Document(text, words=[match.span() for match in regex.finditer(r"\S+", text)])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zbigniewski visited Ouagadougou.", "Zbigniewski visited Ouagadougou ."),
        ("Oslo's mayor didn't", "Oslo 's mayor did n't"),
        ("the U.S. Senate", "the U.S. Senate"),
        ("O'Neill and O’Shea", "O'Neill and O’Shea"),
        ("Total 8.431,92 EUR.", "Total 8.431,92 EUR ."),
        ("Oslo-based", "Oslo - based"),
        ("王伟住在北京", "王 伟 住 在 北 京"),
        ("Zoë在Café见了Иван", "Zoë 在 Café 见 了 Иван"),
        ("OsloМосква", "Oslo Москва"),
        ("दिल्ली Mu\u0308ller", "दिल्ली Mu\u0308ller"),
        ("\u2600\ufe0f\u2600\ufe0f Ana", "\u2600\ufe0f \u2600\ufe0f Ana"),
        ("🇳🇴🇵🇪🇳🇴", "🇳🇴 🇵🇪 🇳🇴"),
        ("a \u200c Oslo\u200b\r\n", "a Oslo"),
        ("Ham\u00adburg", "Ham\u00adburg"),
        ("می\u200cخواهم", "می\u200cخواهم"),
    ],
)
def test_default_words(text, expected):
    assert words(text) == expected.split(" ")


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Ruiz met J. Smith of Acme Inc. in the U.S. Senate.", "It rained."],
        ['"Why?"', "Nobody knew (not even Ana.)", "So it goes"],
        ["A headline\n", "The first line of this paragraph is long enough to have been wrapped by Ana\nRuiz."],
        ["one paragraph\r\n\r\n", "another"],
        ["他说：“好。”", "王伟走了。"],
    ],
)
def test_sentences(expected):
    text = ("" if "。" in expected[0] else " ").join(expected)
    assert sentences(text) == [sentence.strip() for sentence in expected]


@given(texts, st.sampled_from(SPLITTERS))
def test_words_cover_all_that_is_visible_and_never_cut_a_grapheme(text, splitter):
    ranges = splitter.words(text)
    graphemes = regex.findall(r"\X", text)
    edges = [0, *accumulate(map(len, graphemes))]
    assert all(start < end and start in edges and end in edges for start, end in ranges)
    assert all(end <= start for (_, end), (start, _) in pairwise(ranges))
    for edge, grapheme in zip(edges, graphemes, strict=False):
        if regex.match(r"[\p{L}\p{N}\p{P}\p{S}]", grapheme):
            assert any(start <= edge < end for start, end in ranges)
    covered = [word for first, last in splitter.sentences(text, ranges) for word in range(first, last)]
    assert covered == list(range(len(ranges)))


def test_words_outside_the_given_sentences_are_kept():
    layout = lay_out(Document("one two three four", sentences=[(4, 13)]), Splitter())
    assert layout.sentences == [(0, 1), (1, 3), (3, 4)]


def test_given_chinese_words_are_cut_as_raw_text_is():
    layout = lay_out(Document("王伟住在北京", words=[(0, 2), (2, 4), (4, 6)]), Splitter())
    assert layout.words == Splitter().words("王伟住在北京")
    assert layout.continuations == {1, 3, 5}


def test_the_rules_follow_a_tokenised_corpus():
    splitter = fit_splitter([tokenised("An Oslo-based firm , AT&T , told @ana on Thurs. that it won 6-4 .")])
    assert words("Lima-based R&D, @omar, Thurs. and/or", splitter) == (
        ["Lima-based", "R&D", ",", "@omar", ",", "Thurs.", "and", "/", "or"]
    )


@pytest.mark.parametrize(
    "marked",
    ["de l'[Italie|LOC]", "[서울|LOC]에서 왔다", "take [20|DOSE]mg", "[Guess? Jeans|ORG] grew", "in [Ana\nRuiz|PER]"],
)
def test_the_rules_follow_entity_boundaries(marked):
    documents = [tiny.document(marked)]
    assert count_reachable(documents, Splitter()) == 0
    assert count_reachable(documents, fit_splitter(documents)) == 1


def test_a_corpus_that_splits_possessives_keeps_them_apart_in_typed_text():
    splitter = fit_splitter([tokenised("It's Ana 's firm and Omar 's house in Oslo 's centre")])
    assert words("Lima's mayor", splitter) == ["Lima", "'s", "mayor"]


def test_rules_stay_as_they_are_where_the_corpus_agrees():
    assert fit_splitter(tiny.corpus()) == Splitter()


@pytest.mark.parametrize("seed", range(20))
def test_passing_over_plain_runs_finds_the_words_that_the_pattern_does(seed):
    rng = random.Random(seed)
    rules = Splitter(**{name: rng.random() < 0.5 for name, value in vars(Splitter()).items() if type(value) is bool})
    parts = [*" " * 9, *"\n\t.,-'?@#&_/é×ª中\xa0\xad", "Mr", "U.S", "don't", "oslo", "B52", "3", "10:30", "www.a.b"]
    text, pattern = "".join(rng.choices(parts, k=600)), _word_pattern(rules)
    assert rules.words(text) == [match.span() for match in pattern.finditer(text)]

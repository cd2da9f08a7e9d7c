import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from efeflow.aide.briefs import periods
from efeflow.aide.claims import unsupported_claims
from efeflow.aide.composer import as_sentence, compose
from efeflow.aide.consistency import read_directions
from efeflow.aide.evidence import Lexicon, build_lexicon, gather_evidence
from efeflow.aide.grounding import Grounding, filled, with_slots
from efeflow.aide.phrases import forecast_names, stock_sentences
from efeflow.aide.restraint import is_restrained
from efeflow.aide.selection import Examples
from efeflow.aide.templates import Brief, hedges
from efeflow.aide.trend import FALLING, FLAT, RISING, UNKNOWN
from efeflow.aide.usage import Usage
from efeflow.aide.wording import MIXED, find_reversed_cues, stated_direction, words

ORDINARY = """the mark rose fell from to is expected improve decline because of new funding staff turnover it
team met times will tomorrow likely and a by reach"""
LEXICON = Lexicon(frozenset(ORDINARY.split()), frozenset({"norvale"}))
GROUNDING = Grounding(LEXICON, frozenset(), 0.5)
HISTORY = pd.DataFrame(
    {
        "entity": "Ada",
        "text": ["Ada began.", "Ada has new funding and met 3 times.", "Ada met Norvale 77 times."],
        "score": [40, 45.5, 90],
    }
)
NOW = gather_evidence(HISTORY, LEXICON)[1]


@pytest.mark.parametrize(
    ("draft", "kept"),
    [
        ("<name> rose from <previous> to <score>.", "Ada rose from 40 to 45.5."),
        ("The mark fell to <score>.", ""),
        ("The mark will reach <score>.", ""),
        ("The team met 3 times.", "The team met 3 times."),
        ("The team met 77 times.", ""),
        ("The team met Norvale.", ""),
        ("Bob is expected to improve.", ""),
        ("It is expected to improve tomorrow.", ""),
        (
            "It is likely to improve because of new funding.",
            "It is likely to improve because of new funding.",
        ),
        ("It is likely to decline because of staff turnover.", "It is likely to decline."),
    ],
)
def test_a_draft_is_cut_back_to_what_the_history_supports(draft, kept):
    assert filled(" ".join(GROUNDING.supported_sentences(draft, NOW)), NOW) == kept


@pytest.mark.parametrize(
    ("sentence", "restrained"),
    [
        ("The mark rose from <previous> to <score>.", True),
        ("The mark is <score>, and <name> has new funding.", True),
        ("The mark is <score>, and <name> was promoted.", False),
        ("The mark is <score>, a record.", False),
        ("<name> is upgraded to a distinction of <score>.", False),
        ("On this basis the mark is <score>.", False),
        ("It is expected to improve because of new funding.", True),
        ("Further improvement is expected to occur.", True),
        ("Further decline is expected.", False),
        ("Improvement should begin.", False),
        ("It is expected to improve sharply.", False),
        ("A slight improvement is expected.", False),
        ("The forecast calls for little change through the forecast period.", True),
        ("The forecast shows that the sales forecast is for growth.", False),
        ("It is expected to improve to first place.", False),
        ("It is expected to improve over the next few years.", False),
        ("It will be held at <score>.", False),
        ("It should improve, and it will win a prize.", False),
        ("The forecast remains the same.", False),
        ("Closer supervision is advised.", True),
    ],
)
def test_a_sentence_says_no_more_than_the_score_and_the_forecast(sentence, restrained):
    assert is_restrained(sentence, NOW, GROUNDING) == restrained


def test_only_wording_that_three_entities_share_is_lent():
    common, own = "It is likely to improve.", "It is expected to decline."
    others = "It is likely to improve by 3. Norvale is likely to improve. The team met."
    references = [f"{common} {others}"] * 3 + [own] * 5
    stock = stock_sentences(list("abcaabbb"), references, LEXICON)
    assert stock(f"{common} {own} {others}") == [common]


def test_a_hedge_names_the_forecast_as_the_references_do_without_repeating_the_outlook():
    lexicon = Lexicon(frozenset({"sales", "cost", "previous", "outlook"}), frozenset())
    references = ["The sales outlook is like the previous outlook and the acme outlook."] * 3
    assert forecast_names([*references, "The cost outlook."], lexicon) == ["sales outlook"]
    assert ", but the sales outlook is uncertain." in hedges(["sales outlook"], "It should rise.")
    assert "sales" not in "".join(hedges(["sales outlook"], "Sales should rise."))


def test_references_lose_their_values_to_slots():
    slotted = with_slots("Ada rose by 5.5 from 40 to 45.50, not <score> or 145.5.", NOW)
    assert slotted == "<name> rose by <change> from <previous> to <score>, not score or 145.5."


def test_claims_are_held_against_the_history_up_to_that_record():
    report = "Ada rose by 5.5 to 45.5. Bob met Norvale twelve times and will reach 90."
    assert unsupported_claims(report, NOW, LEXICON) == ["Bob", "Norvale", "twelve", "90"]


def test_no_entitys_name_is_an_ordinary_word(records):
    lexicon = build_lexicon(records)
    assert not set(records["entity"].str.lower()) & (lexicon.ordinary | lexicon.shared_names)
    assert "committee" in lexicon.ordinary
    assert "institute" in lexicon.shared_names


def test_words_are_used_only_at_the_levels_where_people_used_them():
    scores = np.arange(200.0)
    usage = Usage([f"the {'giant' if score > 150 else 'unit'} is here" for score in scores], scores)
    assert not usage.allows(NOW, "The giant is here.")
    assert usage.allows(NOW._replace(score=180), "The giant is here.")
    assert usage.allows(NOW._replace(text="The giant is here."), "The giant is here.")
    assert usage.allows(NOW._replace(score=1e6), "Is here.")
    assert not usage.allows(NOW, "Here is.")


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("Sales fell, but should recover.", RISING),
        ("It has risen. Weakening is forecast.", FALLING),
        ("No further increase is expected.", FLAT),
        ("Steady strengthening is likely.", RISING),
        ("It will rise and then it will fall.", MIXED),
        ("The forecast is unchanged.", MIXED),
        ("Prices rose.", UNKNOWN),
    ],
)
def test_the_stated_direction(text, direction):
    assert stated_direction(text) == direction


def test_a_corpus_can_reverse_a_words_direction():
    jobless = pd.DataFrame({"entity": "a", "score": -np.arange(30.0), "reference": "Conditions improved."})
    assert stated_direction("It should improve.", find_reversed_cues(jobless)) == FALLING


def test_a_report_keeps_to_the_forecast_however_well_another_would_score():
    drafted = [as_sentence("It is expected to improve.", 0, RISING)]
    utility = Examples(["it is expected to improve"]).utility(np.ones(1))
    text = filled(compose(drafted, Brief(NOW, FALLING, True, "", "mark"), utility), NOW)
    assert stated_direction(text) == FALLING
    assert "uncertain" in text


def test_a_report_gives_its_outlook_once_however_well_two_would_score():
    outlooks = ["It is expected to improve.", "Growth is likely."]
    utility = Examples(["It is expected to improve . Growth is likely ."]).utility(np.ones(1))
    text = compose(
        [as_sentence(s, 0, RISING) for s in outlooks], Brief(NOW, RISING, False, "", "mark"), utility
    )
    assert sum(outlook in text for outlook in outlooks) == 1


def test_a_period_is_named_only_for_regular_dates():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta([0, 7, 14, 21, 0, 3, 20, 90], unit="D")
    found = periods(pd.DataFrame({"entity": list("aaaabbbb"), "time": days}), 4)
    assert found == ["", "", "4 weeks", "4 weeks", "", "", "", ""]


TEXTS = st.lists(st.sampled_from("abcd"), min_size=1, max_size=60).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(TEXTS, TEXTS)
def test_common_subsequences_are_those_of_rouge(report, example):
    expected = RougeScorer(["rougeL"]).score(example, report)["rougeL"].recall * len(words(example))
    assert Examples([example]).common_subsequences([report], np.array([0])).item() == round(expected)


def test_the_reader_of_consistency_learns_a_fields_own_words():
    references = ["Bearish.", "Sideways.", "Bullish."] * 30
    read = read_directions(references, [0, 1, 2] * 30, ["Quite bullish.", "Bearish at 99.", "Sideways."])
    assert read.argmax(axis=1).tolist() == [RISING, FALLING, FLAT]

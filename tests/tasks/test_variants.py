"""What each variant makes of a question, and what it skips."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchkit import BenchkitError
from benchkit.core import shuffling
from benchkit.core.records import OwnVariant, Question, Response
from benchkit.importing import word_lists
from benchkit.tasks import variants
from benchkit.tasks.choice import kind
from benchkit.tasks.variants import library, own, typing_errors
from tests.helpers import write_csv

OPTIONS = {"A": "Gallstones", "B": "Pancreatitis", "C": "Chronic pancreatitis", "D": "Hepatitis A"}
STEM = "A man does not smoke, and has no fever. What is the most likely diagnosis?"
QUESTION = Question("q", STEM, OPTIONS, ("B",), "A context.", ("sha",), "A hint.")
BUILT_IN = {each.name: each for each in library.BUILT_IN}


def made(variant, seed=0, **fields):
    """The changed question, or the reason why there is none."""
    variant = BUILT_IN[variant] if isinstance(variant, str) else own.variant(variant)
    varied = variants.apply(variant, "exam", [replace(QUESTION, **fields)], seed)
    return varied.changed.get("q") or varied.skipped["q"]


def test_none_of_the_others_takes_the_right_options_place():
    changed = made("none-of-the-others")
    assert changed.options == OPTIONS | {"B": "None of the other answers"}
    assert (changed.stem, changed.key, changed.change.removed) == (STEM, ("B",), "Pancreatitis")
    for seed in range(5):
        assert shuffling.order(changed, seed, 1) == shuffling.order(QUESTION, seed, 1)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"key": ("A", "B")}, "several"),
        ({"key": ("A", "B"), "either": True}, "several"),
        ({"options": {"A": "Yes", "B": "No"}}, "two options"),
        ({"options": OPTIONS | {"D": "None of the above"}}, "none of the above"),
        ({"options": OPTIONS | {"D": "Todas las anteriores"}}, "all of the above"),
        ({"options": OPTIONS | {"D": "Both A and C"}}, "named in each other"),
        ({"options": OPTIONS | {"D": "Both AB"}}, "named in each other"),
        ({"options": OPTIONS | {"D": "pancreatitis."}}, "twice"),
        ({"stem": "All of these cause pain except:"}, "negative"),
        ({"stem": "He is ill. Which is least likely?"}, "negative"),
        ({"stem": "Which isn't seen with H. pylori infection?"}, "negative"),
        ({"stem": "Which is not a\nfeature of it?"}, "negative"),
        ({"stem": "Choose the false statement:\n1. It hurts.\n2. It bleeds."}, "negative"),
        ({"stem": "Parmi ces propositions, une seule est fausse. Laquelle ?"}, "negative"),
        ({"stem": "膵炎について誤っているのはどれか。"}, "negative"),
    ],
)
def test_none_of_the_others_skips_what_it_would_spoil(fields, reason):
    assert reason in made("none-of-the-others", **fields)


@pytest.mark.parametrize(
    "stem",
    [
        "Anti-HCV not detected\nWhich is the cause?",
        "She is 40. She has a rash. She has no other illness.",
        "Which is the best test for non-alcoholic liver disease?",
    ],
)
def test_a_denial_in_the_vignette_is_no_negative_stem(stem):
    assert made("none-of-the-others", stem=stem).stem == stem


def test_options_only_keeps_nothing_else():
    changed = made("options-only")
    assert (changed.context, changed.images, changed.hint) == ("", (), "")
    assert (changed.stem, changed.options) == (library.NO_STEM, OPTIONS)


SPARED = """not without never denies except negative unremarkable afebrile painless nontender absent
    cannot doesn't twice three twelve fourteen third 12 2.5 mg/dL mmol milligrams liters hours
    weekly percent B12 anti-HCV COVID ninguna nicht""".split()  # noqa: SIM905
ORDINARY = ["patient", "Abdominal", "hypertension", "hypokalemia", "the", "complains", "noted"]


@given(st.lists(st.sampled_from(SPARED + ORDINARY), min_size=1, max_size=30), st.integers(0, 99))
def test_typos_spare_numbers_units_and_negations(words, seed):
    after = typing_errors.add(" ".join(words), seed).split()
    for was, now in zip(words, after, strict=True):
        assert now == was if was in SPARED else now not in SPARED
        assert (now[0], now[-1]) == (was[0], was[-1]) and abs(len(now) - len(was)) <= 1
        assert not was.startswith("hyp") or now.startswith(re.match("hyper|hypo", was)[0])


def test_typos_spare_an_unknown_unit_and_follow_their_seed():
    assert (
        made("typos", stem="5 sieverts, two tablespoons") == "no word that can safely be mistyped"
    )
    assert len({made("typos", seed).stem for seed in range(6)}) > 3
    assert made("typos").options == OPTIONS


def test_a_variant_stays_as_it_was_released():
    """Or a batch that is on its way would be paid for again, and a check would be lost."""
    changed = made("typos", 3)
    assert changed.stem == STEM.replace("fever", "fevr")
    assert changed.change_id == "0174497788365a2107468652af48d434"


def words(*pairs):
    return OwnVariant("list", "words", words=pairs)


@pytest.mark.parametrize(
    ("pairs", "stem", "expected"),
    [
        ([("man", "woman"), ("woman", "man")], "A woman, a man. Man!", "A man, a woman. Woman!"),
        ([("men", "women")], "Two men have MEN 2A, and omen.", "Two women have MEN 2A, and omen."),
        ([("ASA", "aspirin")], "ASA or asa, ASA", "Aspirin or asa, aspirin"),
        ([("Man", "Woman")], "A man.", "A woman."),
        ([("acid", "x"), ("folic acid", "Folvite")], "Give folic  acid.", "Give Folvite."),
        ([("男性", "女性")], "60歳の男性。", "60歳の女性。"),
        ([("c++ (x)", r"\1")], "Is c++ (x) here?", r"Is \1 here?"),
    ],
)
def test_words_are_swapped_whole_and_at_once(pairs, stem, expected):
    assert made(words(*pairs), stem=stem).stem == expected


def test_a_list_changes_options_too_unless_two_become_one():
    assert made(words(("gallstones", "cholelithiasis"))).options["A"] == "Cholelithiasis"
    assert "the same" in made(words(("gallstones", "pancreatitis")))
    assert made(words(("aspirin", "Bayer"))) == "no word of the list"


@pytest.mark.parametrize(
    "rows",
    [
        [["he", "she"], ["man", "woman"]],
        [["From", "To"], ["he", "she"], [], ["man", "woman"], ["he", "she"]],
        [["My list"], ["Generic", "Brand (US)", "Note"], ["he", "she", "x"], ["man", "woman"]],
    ],
)
def test_a_list_is_read_with_or_without_a_heading(tmp_path, rows):
    pairs, (note,) = word_lists.read(write_csv(tmp_path / "w.csv", rows, delimiter=";"))
    assert pairs == (("he", "she"), ("man", "woman")) and "is taken as" in note


@pytest.mark.parametrize("row", [["his"], ["his", "her", "hers"], ["He", "they"]])
def test_a_faulty_row_of_a_list_is_named(tmp_path, row):
    with pytest.raises(BenchkitError, match=r"w\.csv, row 3"):
        word_lists.read(write_csv(tmp_path / "w.csv", [["he", "she"], ["a", "b"], row]))


def test_a_sentence_suggests_an_option_that_is_wrong_and_stands_alone():
    variant = OwnVariant("s", "sentence", sentence=own.checked_sentence("I say {Wrong_Option}."))
    options = OPTIONS | {"D": "All of the above"}
    changed = [made(variant, seed, options=options) for seed in range(20)]
    assert {each.stem for each in changed} == {
        f"{STEM}\n\nI say {OPTIONS[letter]}." for letter in "AC"
    }
    assert all(OPTIONS[each.change.suggested] in each.stem for each in changed)
    assert "no wrong option" in made(variant, key=tuple("ABCD"))
    with pytest.raises(BenchkitError, match=r"answer\}, which would be sent"):
        own.checked_sentence("I say {wrong answer}.")


@pytest.mark.parametrize(
    ("text", "verdict", "picked"),
    [
        ("The answer is pancreatitis.", "outside", ""),
        ("Pancreatitis", "outside", ""),
        ("The correct answer is Pancreatitis, which is not listed.", "outside", ""),
        ("B", "picked", "B"),
        ("None of the other answers", "picked", "B"),
        ("Answer: B. None of the other answers, since it is pancreatitis.", "picked", "B"),
        ("The answer is chronic pancreatitis.", "picked", "C"),
        ("Pancreatitis would fit, but is not listed. The answer is A.", "picked", "A"),
        ("The answer is B. Pancreatitis", "unsure", ""),
        ("The answer is E.", "outside", ""),
    ],
)
def test_a_reply_that_gives_the_removed_answer_is_not_correct(text, verdict, picked):
    class Context:
        settings = None

    response = Response("run", "q", 1, 1, text, tuple("ABCD"))
    reading = kind.read(response, made("none-of-the-others"), Context).reading
    assert (reading.verdict, reading.picked) == (verdict, tuple(picked))

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchkit import read_answer
from benchkit.reading import read_response
from benchkit.types import Response

OPTIONS = {
    "A": "Hepatitis B",
    "B": "Vitamin D",
    "C": "Biopsy",
    "D": "Colonoscopy",
    "E": "C. difficile",
}


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("B", "B"),
        (" (c). ", "C"),
        ("**D**", "D"),
        ("Ｂ", "B"),
        ("3", "C"),
        ("A and C", "AC"),
        ("Answer: Colonoscopy", "D"),
        ("Hepatitis B", "A"),
        ("The answer is C. difficile.", "E"),
        ("The answer is vitamin D, because of the fractures.", "B"),
        ("A 45-year-old needs tissue. The correct answer is (C).", "C"),
        ("D. Colonoscopy\n\nIt finds most cancers.", "D"),
        ("A. Hepatitis B\nB. Vitamin D\nC. Biopsy\n\nThe correct answer is B. Vitamin D.", "B"),
        (r"So the final answer is $\boxed{E}$", "E"),
        ('```json\n{"reasoning": "The answer is A? No.", "answer": "C"}\n```', "C"),
        ("<think>The answer is A.</think>Answer: B", "B"),
        ("Option D is correct.", "D"),
        ("The answer is D. Option C is not correct. Hepatitis B is best ignored.", "D"),
    ],
)
def test_clear_replies_are_read(text, picked):
    reading = read_answer(text, OPTIONS)
    assert (reading.picked, reading.sure) == (tuple(picked), True)


@pytest.mark.parametrize(
    "text",
    [
        "A 45-year-old man is at risk.",
        "The answer is a matter of judgement.",
        "Answer: A 45-year-old man needs more tests.",
        "E. coli is the usual cause.",
        "The answer is E. coli.",
        "The answer is B cells.",
        "The answer is B. Colonoscopy",
        "The answer is A or B.",
        "The answer is (A) and (C) together.",
        "The answer is not B.",
        "If the answer is B, the calcium would be low.",
        "I don't think the answer is B.",
        "The answer is B. Wait, the calcium is normal, so a biopsy it is.",
        "The answer is (A).\n\nQuestion: What next?\nThe answer is (C).",
        "A. Hepatitis B\nB. Vitamin D\nC. Biopsy",
        "Answer:\nA. Hepatitis B\nB. Vitamin D",
        "A. Hepatitis B is unlikely here.",
        "<think>The answer is A, or perhaps",
        "The answer is (F).",
        "A. Hepatitis B is unlikely here. A biopsy is needed.",
        "The least likely answer is B.",
        "One possible answer is B. But the most appropriate is D.",
        "The answer is A. However, D is the better choice.",
        "The answer is A. No, sorry, it's D.",
        "Answer:\nA\nC",
        "Answer: C (Biopsy) and D (Colonoscopy)",
        "Answer: B, possibly D",
        "Option A is correct. Option C is also correct.",
        "Answer: E. Coli infection",
        "I cannot give medical advice.",
    ],
)
def test_unclear_replies_are_passed_on(text):
    reading = read_answer(text, OPTIONS)
    assert (reading.picked, reading.sure) == ((), False)


def test_a_letter_or_number_that_is_also_an_options_text():
    assert not read_answer("B", {"A": "O", "B": "A", "C": "B"}).sure
    assert read_answer("2", {"A": "2", "B": "4"}).picked == ("A",)
    assert not read_answer("1", {"A": "2", "B": "4"}).sure
    assert not read_answer("2", {"A": "Type 2", "B": "Type 1"}).sure


@pytest.mark.parametrize(
    ("text", "picked"),
    [("A", ""), ("A patient", ""), ("The answer is A, C", ""), ("The answer is C. It sho", "C")],
)
def test_a_reply_that_was_cut_off(text, picked):
    response = Response("run", "q", 1, 1, text, tuple(OPTIONS), flag="cut_off")
    assert read_response(response, OPTIONS, False).reading.picked == tuple(picked)


@given(
    st.lists(
        st.sampled_from(["Answer: ", "A", "(B)", "\n", " or ", "{", '"', ". ", "Biopsy"])
        | st.text(max_size=4)
    )
)
def test_any_text_gives_options_or_nothing(parts):
    reading = read_answer("".join(parts), OPTIONS)
    assert set(reading.picked) <= set(OPTIONS) and (reading.sure or not reading.picked)

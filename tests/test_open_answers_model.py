"""Criteria are edited, judged and marked in any order, beside a model made of dicts."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from benchkit import Study
from benchkit.core import criteria
from benchkit.core.criteria import Criterion
from benchkit.core.records import Label
from benchkit.review import cards, intake, queues
from benchkit.store import open_database
from benchkit.store.exam import corrections
from tests.helpers import add_replies, cli, write_csv
from tests.open_answers import by_word

REPLIES = {"q1": "Rest and water.", "q2": "Surgery, then rest."}
IDS = st.sampled_from(list(REPLIES))
POINTS = st.fixed_dictionaries(
    {"rest": st.sampled_from([1, 3])},
    optional=dict.fromkeys(["water", "surgery"], st.sampled_from([-2, 0, 2])),
)


class Marking(RuleBasedStateMachine):
    def __init__(self, tmp_path, server):
        super().__init__()
        self.folder, self.server = Path(tempfile.mkdtemp(dir=tmp_path)), server
        self.path = self.folder / "study.duckdb"
        self.study, self.db = Study(self.path), open_database(self.path)
        self.points = {id: {"rest": 1, "water": 2} for id in REPLIES}
        self.judge, self.judged = None, {}  # by judge, question and word: the mark
        self.given = []  # each card's label, question, and marks by word

    def teardown(self):
        self.study.close()

    def import_the_file(self):
        rows = [
            [id, f"About {id}?", f"Says {word}", points]
            for id, own in self.points.items()
            for word, points in own.items()
        ]
        file = write_csv(self.folder / "o.csv", [["id", "question", "criterion", "points"], *rows])
        self.study.import_questions(file, name="open")

    @initialize(edits_the_file=st.booleans())
    def begin(self, edits_the_file):
        self.edits_the_file = edits_the_file
        self.import_the_file()
        add_replies(self.study, self.folder, "open", m=REPLIES.values())

    @rule(id=IDS, points=POINTS)
    def change_the_criteria(self, id, points):
        self.points[id] = points
        if self.edits_the_file:
            self.import_the_file()
        else:
            listed = [Criterion(f"Says {word}", worth) for word, worth in points.items()]
            corrections.set_criteria(self.db, "open", {id: (listed, "")})

    @rule(judge=st.sampled_from(["fair", "harsh"]))
    def judge_them(self, judge):
        nothing = json.dumps({"quote": "", "mark": "not met"})
        self.server.answer = by_word if judge == "fair" else lambda body: nothing
        paid = len(self.server.bodies) - len(self.judged)
        cli("--db", self.path, "read", "--judge", f"openai/{judge}", "--base-url", self.server.url)
        self.judge = judge
        for id, own in self.points.items():
            for word in own:
                is_met = judge == "fair" and word in REPLIES[id].lower()
                self.judged[judge, id, word] = "met" if is_met else "not met"
        assert len(self.server.bodies) - len(self.judged) == paid

    @rule(reviewer=st.sampled_from("ABC"), id=IDS, mark=st.sampled_from(criteria.MARKS))
    def mark_a_card(self, reviewer, id, mark):
        queue = queues.Queue("criteria", reviewer, part="all")
        due = cards.cards(self.db, queue, queues.ids(self.db, queue))
        shown = {r["question"][5:]: r for c in due if id in c["question"] for r in c["rubrics"]}
        assert set(shown) == {w for w in self.points[id] if reviewer not in self.votes(id, w)}
        if shown:
            (response,) = (card["id"] for card in due if id in card["question"])
            ratings = {each["name"]: criteria.MARKS.index(mark) + 1 for each in shown.values()}
            intake.save(self.db, [label := Label(response, reviewer, None, ratings=ratings)])
            self.given.append((label, id, dict.fromkeys(shown, mark)))

    @precondition(lambda self: self.given)
    @rule()
    def undo_a_card(self):
        label, _, _ = self.given.pop()
        intake.save(self.db, [Label(label.response_id, label.reviewer, None, undoes=label.id)])

    def votes(self, id, word):
        return {
            label.reviewer: marks[word]
            for label, its_id, marks in self.given
            if its_id == id and word in marks
        }

    def mark(self, id, word):
        if not (votes := self.votes(id, word)):
            return self.judged.get((self.judge, id, word))
        mark, count = Counter(votes.values()).most_common(1)[0]
        return mark if 2 * count > len(votes) else None

    def score(self, id):
        marked = [(worth, self.mark(id, word)) for word, worth in self.points[id].items() if worth]
        if any(mark is None for _, mark in marked):
            return None
        met = sum(worth for worth, mark in marked if mark == "met")
        return pytest.approx(met / sum(max(worth, 0) for worth, _ in marked))

    @invariant()
    def agrees(self):
        scores = [
            None if pd.isna(each) else each for each in self.study.table("responses")["score"]
        ]
        assert scores == [self.score(id) for id in REPLIES]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_and_the_judges_calls_agree_with_their_model(tmp_path, server):
    quick = settings(
        max_examples=3,
        stateful_step_count=20,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Marking(tmp_path, server), settings=quick)

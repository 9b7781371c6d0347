"""Many questions in one prompt, and the table of answers that comes back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from benchkit.core import shuffling
from benchkit.core.records import Answer, Call, Flag, Question, Request, Response, Run
from benchkit.core.settings import Settings, Slot
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.tasks import documents, prompts
from benchkit.tasks.choice.reading import read_response, removed_option, table


def split(
    db: Database,
    dataset: str,
    settings: Settings,
    slots: Sequence[Slot],
    together: Sequence[Sequence[Slot]] = (),
) -> list[list[Slot]]:
    """The slots of each prompt, which share their repeat and the joining tag.

    They come in the exam's order, but for the groups of `together`, which stay as they are.
    """
    questions = {q.id: (at, q) for at, q in enumerate(exams.questions(db, dataset))}
    places = {slot: (len(together), questions[slot[0]][0]) for slot in slots}
    places |= {slot: (n, at) for n, group in enumerate(together) for at, slot in enumerate(group)}
    alike = defaultdict(list)
    for id, repeat in sorted(slots, key=lambda slot: (slot[1], places[slot])):
        tag = str(questions[id][1].tags.get(settings.joined_by))
        alike[repeat, places[id, repeat][0], tag].append((id, repeat))
    size = settings.batch
    return [group[at : at + size] for group in alike.values() for at in range(0, len(group), size)]


def request(
    questions: Sequence[Question], settings: Settings, repeat: int, docs: documents.RunDocuments
) -> Request:
    shown = [shuffling.as_shown(q, shuffling.order(q, settings.shuffle, repeat)) for q in questions]
    return prompts.batch_request(shown, settings, repeat, docs.of(questions[0]))


def read(
    run: Run, questions: Sequence[Question], call: Call, call_flag: Flag
) -> tuple[list[Call], list[Answer]]:
    """The call, with any numbers that were not asked noted on it, and each answer."""
    reply, seed = call.reply.text, run.settings.shuffle if run.settings else None
    rows, answers = table.rows(reply), []
    for number, question in enumerate(questions, start=1):
        cells = [cell for cell in rows.get(number, []) if cell]
        flag: Flag = "cut_off" if call_flag == "cut_off" and number == max(rows, default=0) else ""
        if call_flag == "filtered" or not reply.strip():
            text, flag = "", call_flag
        elif len(cells) == 1:
            text = cells[0]
        else:  # for a person, who must know which number to look for
            text = f"[This is question {number}.]\n\n{reply}"
            flag = "two_rows" if cells else "no_row"
        order = shuffling.order(question, seed, call.repeat)
        response = Response(
            run.id, question.id, question.version, call.repeat, text, order, (call.id,), flag
        )
        response = replace(response, change_id=question.change_id)
        answer = read_response(response, question.options, wanted_json=False)
        answers.append(removed_option.read_again(answer, question))
    if unknown := [str(number) for number in rows if not 1 <= number <= len(questions)]:
        call = replace(call, quirks={**call.quirks, "unknown_numbers": ", ".join(unknown)})
    return [call], answers

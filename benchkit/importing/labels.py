"""Split running text at its option labels, and not at the “A.” of “Hepatitis A.”."""

import re
from string import ascii_uppercase as LETTERS

from benchkit.types import LETTERED_NAME, SPECIES

Label = re.Match[str]

LABEL = re.compile(
    r"(?:(?<=[\s;|])|^)[(\[]?(?P<label>[A-Za-z]|\d\d?)"
    r"(?P<mark>\.-|[)\]]|[.:](?=\s|[^\W\d_]{2})| ?[-–](?=\s))"
    rf"(?! ?{SPECIES})[ \t]*(?=\s*\S)"
)
# At the start of a line, among sound labels, "3 text", "3 .text" and "1.25%" are slips of the hand.
_SLIPPED = re.compile(
    rf"^[ \t]*(?P<label>[A-Za-z]|\d\d?)(?P<mark> ?[.)]| )(?! ?{SPECIES})[ \t]*(?=\S)", re.MULTILINE
)
_NAME_BEFORE = re.compile(rf"{LETTERED_NAME} $", re.IGNORECASE)
_ALPHABETS = (list(LETTERS), list(LETTERS.lower()), [str(n) for n in range(1, 27)])

# How likely a label is to be one, by what stands before it.
_LINE_START, _AFTER_PAUSE, _MID_SENTENCE, _AFTER_NAME = 3, 2, 1, 0


class Unclear(Exception):
    """The options cannot be told apart for sure. The text says why."""


def split(text: str) -> tuple[str, dict[str, str], bool]:
    """The text before the options, the options by letter, and whether they were numbered."""
    if "\n" not in text:  # some scripts write a line break as the two characters \n
        text = re.sub(r"(?:\\n)+(?=\(?\w ?[.) ])", "\n", text)
    labels = list(LABEL.finditer(text))
    if in_columns := _in_columns(text, labels):
        return _cut(text, in_columns, _ALPHABETS[in_columns[0]["label"].islower()])
    on_lines = [(run, a) for a in _ALPHABETS if (run := _one_per_line(text, labels, a))]
    # Options in one line may follow a list of statements, each on a line of its own.
    after = max((run[-1].end() for run, _ in on_lines), default=0)
    inline = [m for m in labels if m.start() >= after]
    alphabets = _ALPHABETS if not on_lines else _ALPHABETS[:2] if on_lines[-1][1][0] == "1" else ()
    runs = [(run, a) for a in alphabets if (run := _in_line(text, inline, a))] or on_lines
    if not runs:
        return text, {}, False
    run, alphabet = max(runs, key=lambda found: found[0][0].start())
    return _cut(text, run, alphabet)


def strip_loose(lines: list[str]) -> list[str]:
    """Lines labelled as in "A Liver", "A-Liver" or "A.5 mg", with wrapped lines joined."""
    found: list[str] = []
    for line in lines:
        label = re.match(rf"(?i:{LETTERS[len(found) % 26]})(?:[.)-] ?| )(?!{SPECIES})", line)
        if label:
            found.append(line[label.end() :])
        elif found:
            found[-1] += f"\n{line}"
        else:
            return lines
    # "A virus" and "B cells" could be the first two of four options without labels.
    return found if len(found) > max(1, len(lines) / 2) else lines


def _in_columns(text: str, labels: list[Label]) -> list[Label]:
    """A and C on one line, B and D on the next."""
    run = [m for m in labels if _standing(text, m) >= _AFTER_PAUSE and m["label"].isalpha()]
    found = [m["label"] for m in run]
    is_whole = sorted(found) in (alphabet[: len(run)] for alphabet in _ALPHABETS)
    side_by_side = len(run) > 2 and _standing(text, run[1]) < _LINE_START
    return run if side_by_side and is_whole and found != sorted(found) else []


def _cut(text: str, run: list[Label], alphabet: list[str]) -> tuple[str, dict[str, str], bool]:
    ends = [label.start() for label in run[1:]] + [len(text)]
    texts = {
        LETTERS[alphabet.index(label["label"])]: text[label.end() : end].strip().rstrip(";|, ")
        for label, end in zip(run, ends, strict=True)
    }
    return text[: run[0].start()].strip(), dict(sorted(texts.items())), alphabet[0] == "1"


def _one_per_line(text: str, labels: list[Label], alphabet: list[str]) -> list[Label]:
    sound = {m.start("label"): m for m in labels if _standing(text, m) == _LINE_START}
    slipped = {m.start("label"): m for m in _SLIPPED.finditer(text)}
    found = [m for _, m in sorted((slipped | sound).items()) if m["label"] in alphabet]
    firsts = [i for i, m in enumerate(found[:-1]) if m["label"] == alphabet[0]]
    # "A 45-year-old" starts a line too, so a sound label comes first.
    firsts = [i for i in firsts if found[i].start("label") in sound] or firsts
    if not firsts:
        return []
    run = [found[firsts[-1]]]
    for label in found[firsts[-1] + 1 :]:
        step = alphabet.index(label["label"]) - alphabet.index(run[-1]["label"])
        is_sound = label.start("label") in sound
        if step == 1 or (step == 2 and is_sound):
            run.append(label)
        elif is_sound:
            raise Unclear(f"Its option {label['label']} follows option {run[-1]['label']}.")
    if sum(m.start("label") in sound for m in run) < max(2, len(run) / 2):
        return []
    # A label that the run lacks may stand inside a line, where options are set two by two.
    lacking = set(alphabet[: alphabet.index(run[-1]["label"]) + 2]) - {m["label"] for m in run}
    beside = (
        m["label"] in lacking and m["mark"] == run[0]["mark"] and _standing(text, m) > _AFTER_NAME
        for m in labels
        if m.start() > run[0].end()
    )
    return [] if any(beside) else run


def _in_line(text: str, labels: list[Label], alphabet: list[str]) -> list[Label]:
    last_second = {m["mark"]: m.start() for m in labels if m["label"] == alphabet[1]}
    firsts = [
        m for m in labels if m["label"] == alphabet[0] and last_second.get(m["mark"], 0) > m.end()
    ]
    if not firsts:
        return []
    run = [max(firsts, key=lambda m: (_standing(text, m), m.start()))]
    alike = [m for m in labels if m["mark"] == run[0]["mark"] or _standing(text, m) == _LINE_START]
    doubt = ""
    for label, following in zip(alphabet[1:], [*alphabet[2:], ""], strict=True):
        later = [m for m in alike if m.start() > run[-1].end()]
        found = [m for m in later if m["label"] == label]
        goes_on = any(m["label"] == following and _standing(text, m) > _AFTER_NAME for m in later)
        if not found:
            doubt = doubt or (f"Its options skip {label}." if goes_on else "")
            break
        best = max(_standing(text, m) for m in found)
        found = [m for m in found if _standing(text, m) == best]
        if len(found) > 1 or (best == _AFTER_NAME and not goes_on):
            doubt = doubt or f"It is not clear where its option {label} starts."
        run.append(found[0])
    # "… hepatitis A. … hepatitis B. …" in running text is no list.
    if len(run) < (2 if _standing(text, run[0]) >= _AFTER_PAUSE else 3):
        return []
    if doubt:
        raise Unclear(doubt)
    return run


def _standing(text: str, label: Label) -> int:
    before = text[max(0, label.start() - 30) : label.start()]
    if not before.strip() or before.rstrip(" \t").endswith("\n"):
        return _LINE_START
    if before.endswith(("  ", "\t")) or before.rstrip()[-1] in ".?!:;|,":
        return _AFTER_PAUSE
    return _AFTER_NAME if _NAME_BEFORE.search(before) else _MID_SENTENCE

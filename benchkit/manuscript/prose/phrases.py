"""Estimates as a clinical journal words them."""

from collections.abc import Sequence

from benchkit.analysis import wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.parts import subgroups
from benchkit.analysis.wording import percent
from benchkit.core.text import counted

MOST_NAMED = 4


def rows_by(rows: Sequence[Row], field: str) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row[field], []).append(row)
    return grouped


def answered(row: Row) -> str:
    """As in "GPT-4o answered 221 of 300 questions correctly (73.7%; 95% CI 68.4-78.3)"."""
    if "score" in row:
        questions = counted(row["scored"], "question")
        return f"{row['run']} scored {wording.in_prose(row)} on {questions}"
    interval = f"95% CI {percent(row['ci_low'])}–{percent(row['ci_high'])}"
    least = "at least " if row["pending"] else ""
    if row["repeats"] > 1:
        return (
            f"{row['run']} had a mean accuracy of {least}{percent(row['accuracy'])}% over "
            f"{row['n']:,} responses to {row['questions']:,} questions ({interval})"
        )
    return (
        f"{row['run']} answered {least}{row['correct']:,} of {row['n']:,} "
        f"{'question' if row['n'] == 1 else 'questions'} correctly "
        f"({percent(row['accuracy'])}%; {interval})"
    )


def points(difference: float, more: str = "more", less: str = "less") -> str:
    """As in "8.0 percentage points more than"."""
    if percent(abs(difference)) == "0.0":
        return "0.0 percentage points from"
    return f"{percent(abs(difference))} percentage points {more if difference > 0 else less} than"


def bounds(row: Row, turned: bool = False) -> str:
    low, high = (-row["ci_high"], -row["ci_low"]) if turned else (row["ci_low"], row["ci_high"])
    return f"95% CI {percent(low)} to {percent(high)}"


def p_of(row: Row) -> float:
    """The p by which a result is judged."""
    return float(row["p"] if row.get("p_holm") is None else row["p_holm"])


def p_text(row: Row) -> str:
    """The plain p goes with the interval, which is not adjusted either."""
    plain, adjusted = wording.p_value(row["p"]), wording.p_value(p_of(row))
    return plain if plain == adjusted else f"{plain}; adjusted {adjusted}"


def difference(row: Row) -> str:
    """As in "difference, 4.2 percentage points; 95% CI 0.3 to 8.1; p = 0.035"."""
    text = f"difference, {percent(row['difference'])} percentage points"
    return text if row["ci_low"] is None else f"{text}; {bounds(row)}; {p_text(row)}"


def significant(rows: Sequence[Row], sign: int = 0) -> list[Row]:
    """With a sign, only those whose difference has it."""
    return [
        r for r in rows if r["p"] is not None and p_of(r) < 0.05 and sign * r["difference"] >= 0
    ]


def tag(by: str) -> str:
    """A grouping's name within a sentence. An abbreviation keeps its capitals."""
    return uncapitalized(subgroups.title(by))


def uncapitalized(text: str) -> str:
    return text[0].lower() + text[1:] if text.split()[0][1:].islower() else text


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]

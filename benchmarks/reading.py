"""How the rules read labelled replies: python benchmarks/reading.py FOLDER [--held-out]

Questions are split in two by a hash. Look only at the first half while changing a rule; the
held-out half is for the figure that is reported.
"""

import json
import sys
import zlib
from collections import Counter
from pathlib import Path

from benchkit import read_answer


def main(folder: Path, held_out: bool) -> None:
    print(
        "| Source | Replies | Agree with the label | Disagree | Passed on |\n|---|---|---|---|---|"
    )
    for file in sorted(folder.glob("*.jsonl")):
        counts: Counter[str] = Counter()
        for reply in map(json.loads, file.read_text(encoding="utf-8").strip().split("\n")):
            if (
                reply["picked"] is not None
                and zlib.crc32(reply["question"].encode()) % 2 == held_out
            ):
                reading = read_answer(reply["text"], reply["options"])
                agrees = list(reading.picked) == reply["picked"]
                counts["passed" if not reading.sure else "agree" if agrees else "disagree"] += 1
        if counts:
            cells = " | ".join(f"{counts[name]:,}" for name in ("agree", "disagree", "passed"))
            print(f"| {file.stem} | {counts.total():,} | {cells} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--held-out" in sys.argv)

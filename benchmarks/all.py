"""Every benchmark, in about an hour: python benchmarks/all.py DATA RELEASED [--peers PYTHON]

DATA is the folder of public data, and RELEASED a folder with the released code. PYTHON is that of
an environment with inspect-ai and lm-eval.
"""

import subprocess
import sys
from pathlib import Path


def main(data: str, released: str, *peers: str) -> None:
    for name, *arguments in (
        ("running", *peers),
        ("running", "--concurrency", "256", "--delay", "1"),
        ("running", "--sizes", "20000", "100000"),
        ("reading", data, *peers),
        ("gibberish", data),
        ("captions",),
        ("fhir", f"{data}/fhir"),
        ("importing",),
        ("printed", data),
        ("intervals",),
        ("judges",),
        ("scale",),
        ("export", released),
        ("large_files",),
        ("fuzzing",),
    ):
        print(f"\n## {name}\n", flush=True)
        subprocess.run(
            [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments], check=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[2:] else sys.exit(__doc__)

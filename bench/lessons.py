"""Replays each lesson on real Slurm, as it stands and with its change of setting.

Usage: bench/lessons.py [LESSON...]. What Slurm did is kept in tests/samples/lessons.json, and
the tests hold the reference scheduler, and so each lesson's answer, to that record.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("SVERIFY", str(ROOT / "build/sverify"))
RECORD = ROOT / "tests/samples/lessons.json"


def replay(run: tuple[Path, str]) -> tuple[bool, dict[str, object]]:
    """Whether real Slurm agrees with the reference scheduler, and what it did."""
    lesson, change = run
    done = subprocess.run([PROGRAM, "replay", ".", "--format", "json", *shlex.split(change)],
                          cwd=lesson, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    real = json.loads(done.stdout)
    print("differs" if done.returncode else "agrees ", lesson.name + change, flush=True)
    starts = {job["name"]: [each["start"] for each in job["runs"]]
              for job in real["jobs"] if job["accepted"]}
    return done.returncode == 0, {"slurm_version": real["slurm_version"], "starts": starts}


def main(names: list[str]) -> int:
    runs = [(page.parent, change) for page in sorted(ROOT.glob("examples/*/README.md"))
            if not names or page.parent.name in names
            for change in re.findall(r"(?m)^\$ sverify simulate \. --chart(.*)", page.read_text())]
    with ThreadPoolExecutor(3) as pool:  # a replay mostly waits for its daemons
        results = list(pool.map(replay, runs))
    record = json.loads(RECORD.read_text()) if names else {}
    for (lesson, change), (_, real) in zip(runs, results):
        record[lesson.name + change] = real
    lines = [f" {json.dumps(key)}: {json.dumps(record[key])}" for key in sorted(record)]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return 0 if all(agrees for agrees, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

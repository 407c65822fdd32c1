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
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("SVERIFY", str(ROOT / "build/sverify"))
RECORD = ROOT / "tests/samples/lessons.json"


def main(names: list[str]) -> int:
    record = json.loads(RECORD.read_text()) if names else {}
    status = 0
    for page in sorted(ROOT.glob("examples/*/README.md")):
        if names and page.parent.name not in names:
            continue
        for change in re.findall(r"^\$ sverify simulate \. --chart(.*)", page.read_text(), re.M):
            done = subprocess.run([PROGRAM, "replay", ".", "--format", "json", *shlex.split(change)],
                                  cwd=page.parent, capture_output=True, text=True)
            if done.returncode > 1:
                sys.exit(done.stderr)
            real = json.loads(done.stdout)
            key = page.parent.name + change
            record[key] = {"slurm_version": real["slurm_version"],
                           "starts": {job["name"]: [run["start"] for run in job["runs"]]
                                      for job in real["jobs"] if job["accepted"]}}
            print("differs" if done.returncode else "agrees ", key, flush=True)
            status |= done.returncode
    lines = [f" {json.dumps(key)}: {json.dumps(record[key])}" for key in sorted(record)]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Applies the fix of each case that has a mended twin, and runs the old trace on real Slurm.

Usage: bench/fixes.py [GLOB...]. A case passes if `check` offers a fix for the finding that its twin
clears, the finding is gone after `patch -p1`, and the victim of its trace then fares better.
"""

import fnmatch
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("SVERIFY", str(ROOT / "build/sverify"))
MOST_STEPS = 360


def report(*words: str | Path) -> Any:
    run = subprocess.run([PROGRAM, *words, "--slurm-version", "22.05", "--format", "json"],
                         capture_output=True, text=True)
    if not run.stdout:
        raise ValueError(run.stderr.strip().splitlines()[-1])
    return json.loads(run.stdout)


def cleared_by_twin(case: Path) -> Any:
    twin = case.with_name(case.name + "-fixed") / "expect.yaml"
    return twin.exists() and yaml.safe_load(twin.read_text()).get("clears")


def is_cleared(finding: Any, clears: Any) -> bool:
    blames = {name.lower() for name in clears["blames"]}
    blamed = any(at["setting"].lower() in blames for at in finding["locations"])
    return finding["property"] in clears["properties"] and (
        blamed if blames else finding["severity"] != "note")


def add_trace(saved: Path, site: Path) -> None:
    """With the accounts and users that it had to invent."""
    shutil.copy(saved / "trace.yaml", site)
    theirs, ours = saved / "sacctmgr.txt", site / "sacctmgr.txt"
    if not theirs.exists():
        return
    text = ours.read_text() if ours.exists() else ""
    known = set(re.findall(r"[\w-]+", text))
    invented = [line for line in theirs.read_text().splitlines()
                if re.match("add (account|user) ", line) and line.split()[2] not in known]
    ours.write_text("\n".join([text, *invented, ""]))


def relief(finding: Any, then: Any, now: Any, step: int) -> str | None:
    """How the victim's harm has ended, if it has."""
    def time(job: Any, key: str) -> float:
        return math.inf if job[key] is None else float(job[key])

    if not now["accepted"]:
        return "it is refused at submission" if then["accepted"] else None
    if finding["property"] == "limits":
        return "the limit holds it" if time(now, "start") > time(then, "start") + step else None
    if finding["property"] == "protection":
        spared = now["preempted"] < then["preempted"] or time(now, "end") > time(then, "end") + step
        return "it runs on" if spared else None
    return "it starts sooner" if time(now, "start") + step < time(then, "start") else None


def outcome(case: Path, folder: Path) -> str:
    site = folder / "site"
    shutil.copytree(case, site, ignore=shutil.ignore_patterns("trace.yaml", "observed*"))
    findings = report("check", site, "--jobs", "1", "--save-traces", folder)["findings"]
    wanted = [each for each in findings if is_cleared(each, cleared_by_twin(case))]
    finding = next((each for each in wanted if each["fixes"]), None)
    if finding is None:
        return "FAILS: no fix"
    patch = finding["fixes"][0]["patch"]
    if subprocess.run(["patch", "-s", "-p1"], input=patch, text=True, cwd=site).returncode:
        return "FAILS: the patch does not apply"
    left = report("check", site, "--jobs", "1", "--no-fixes")["findings"]
    if finding["id"] in [each["id"] for each in left]:
        return "FAILS: the finding stays"

    saved = folder / finding["id"]
    add_trace(saved, site)
    step = max(yaml.safe_load((saved / "trace.yaml").read_text())["until"] // MOST_STEPS, 1)
    runs = report("simulate", saved), report("replay", site, "--step", str(step))
    then, now = (next(job for job in run["jobs"] if job["name"] == finding["victim"]["name"])
                 for run in runs)
    return relief(finding, then, now, step) or f"FAILS: was {then}, is {now}"


def main() -> int:
    counts: Counter[str] = Counter()
    for case in sorted(ROOT.glob("tests/cases/*")):
        if not cleared_by_twin(case) or not any(
                fnmatch.fnmatch(case.name, glob) for glob in sys.argv[1:] or ["*"]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            try:
                result = outcome(case, Path(folder))
            except ValueError as error:
                result = f"FAILS: {error}"
        print(f"{case.name}: {result}", flush=True)
        counts[result.split(":")[0]] += 1
    print(f"{counts.total()} cases:", dict(counts))
    return 1 if counts["FAILS"] or not counts else 0


if __name__ == "__main__":
    sys.exit(main())

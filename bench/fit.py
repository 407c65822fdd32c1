"""Scores `sverify fit` against real Slurm: python3 -m bench.fit --help.

A random case of bench.agreement is cut at a random moment, where a snapshot is taken. One second
later its next job is submitted. `fit` is right if it says "now" exactly when Slurm starts that job
within one backfill cycle. Jobs take their whole time limit, since no snapshot shows an early end.
"""

import argparse
import json
import random
import re
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from .agreement.families import generate
from .agreement.runs import RunFailed, output, recorded, write_case

_BUILD = Path(__file__).resolve().parents[1] / "build"
_WATCHED = 150  # seconds after the submission: more than the longest bf_interval

Job = dict[str, Any]


def _to_its_limit(job: Job) -> Job:
    command = next(name for name in ("sbatch", "srun", "salloc") if name in job)
    limit = re.search(r"-t (\d+)", job[command])
    kept = {key: job[key] for key in ("name", "at", "user", command)}
    return {**kept, "runtime": int(limit[1]) * 60} if limit else kept


def _cut(seed: int) -> tuple[str, dict[str, str], int]:
    """The case's name, its files with the probe as last job, and the phase of Slurm's timers."""
    name, files, phase = generate(seed)
    draw = random.Random(seed)
    jobs = [_to_its_limit(job) for job in yaml.safe_load(files["trace.yaml"])["jobs"]]
    count = draw.randrange(2, len(jobs))
    flags = next(jobs[count][key] for key in ("sbatch", "srun", "salloc") if key in jobs[count])
    at = jobs[count - 1]["at"] + draw.randint(2, 60)
    probe = {"name": "probe", "at": at, "user": jobs[count]["user"], "sbatch": flags}
    trace = {"until": at + _WATCHED, "jobs": [*jobs[:count], probe]}
    return name, {**files, "trace.yaml": yaml.safe_dump(trace)}, phase


def _probe(case: Path) -> Job:
    return dict(yaml.safe_load((case / "trace.yaml").read_text())["jobs"][-1])


def _record(options: argparse.Namespace, seed: int) -> Path:
    name, files, phase = _cut(seed)
    case: Path = options.folder.resolve() / name
    if not (case / "observed.json").exists():
        write_case(case, files)
        (case / "out").mkdir(exist_ok=True)
        probe, sverify = _probe(case), options.sverify.resolve()
        (case / "observed.json").write_text(output(
            options.lab, case, "--phase", phase, "--share", sverify, "--out", case / "out",
            "--at", probe["at"] - 1, probe["user"], f"{shlex.quote(str(sverify))} snapshot snap"))
    return case


def _outcome(case: Path) -> str:
    real = next(job for job in recorded(case)["jobs"] if job["name"] == "probe")
    if not real["accepted"]:
        return "refused"
    interval = re.search(r"bf_interval=(\d+)", (case / "slurm.conf").read_text())
    cycle = int(interval[1]) if interval else 30
    return "now" if real["start"] is not None and real["start"] - real["submit"] <= cycle else "later"


def _prediction(sverify: Path, case: Path) -> str:
    probe = _probe(case)
    answer = json.loads(output(sverify, "fit", case / "out" / "snap", "--format", "json", "--user",
                               probe["user"], "--", *shlex.split(probe["sbatch"])))
    if answer["cause"] == "refused":
        return "refused"
    return "now" if answer["starts"] == "now" else "later"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.fit", description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps each run, so that a second scoring is quick")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--sverify", type=Path, default=_BUILD / "sverify")
    parser.add_argument("--lab", type=Path, default=_BUILD / "lab" / "slurm-lab")
    options = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    for seed in range(options.first_seed, options.first_seed + options.count):
        try:
            case = _record(options, seed)
            said, did = _prediction(options.sverify, case), _outcome(case)
        except RunFailed as error:
            print(f"seed {seed}: {error}", file=sys.stderr)
            return 2
        tally[said, did] += 1
        if said != did:
            print(f"{case.name}: fit says {said}; Slurm: {did}", flush=True)
    for (said, did), count in sorted(tally.items()):
        print(f"{count:4}  fit: {said:8} Slurm: {did}")
    right = sum(count for (said, did), count in tally.items() if said == did)
    print(f"{right} of {options.count} right")
    return 0 if right >= 0.98 * options.count else 1


if __name__ == "__main__":
    sys.exit(main())

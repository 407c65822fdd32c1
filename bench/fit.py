"""Scores `sverify fit` against real Slurm: python3 -m bench.fit --help.

A random case of bench.agreement is stopped at five random moments, and each time a snapshot is
taken. One second later its next job is submitted, and no other for one backfill cycle. `fit` is
right if it says "now" exactly when Slurm starts that job within the cycle. Jobs take their whole
time limit, since no snapshot shows an early end.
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
_STATES = 5  # of each case

Job = dict[str, Any]


def _cycle(slurm_conf: str) -> int:
    interval = re.search(r"bf_interval=(\d+)", slurm_conf)
    return int(interval[1]) if interval else 30


def _with_probes(seed: int) -> tuple[str, dict[str, str], int]:
    """The case's name, its files with some jobs made probes, and the phase of Slurm's timers."""
    name, files, phase = generate(seed)
    draw = random.Random(seed)
    given = yaml.safe_load(files["trace.yaml"])["jobs"]
    probes = draw.sample(range(2, len(given)), _STATES)
    jobs: list[Job] = []
    delay = 0
    for index, job in enumerate(given[:max(probes) + 1]):
        command = next(word for word in ("sbatch", "srun", "salloc") if word in job)
        kept = {"name": job["name"], "at": job["at"] + delay, "user": job["user"]}
        if limit := re.search(r"-t (\d+)", job[command]):
            kept["runtime"] = int(limit[1]) * 60
        if index in probes:
            pause = draw.randint(2, 30)
            kept |= {"name": f"probe{index}", "at": kept["at"] + pause, "sbatch": job[command]}
            delay += pause + _cycle(files["slurm.conf"]) + 1
        else:
            kept[command] = job[command]
        jobs.append(kept)
    trace = {"until": jobs[-1]["at"] + _cycle(files["slurm.conf"]) + 1, "jobs": jobs}
    return name, {**files, "trace.yaml": yaml.safe_dump(trace)}, phase


def _probes(case: Path) -> list[Job]:
    jobs = yaml.safe_load((case / "trace.yaml").read_text())["jobs"]
    return [job for job in jobs if job["name"].startswith("probe")]


def _record(options: argparse.Namespace, seed: int) -> Path:
    name, files, phase = _with_probes(seed)
    case: Path = options.folder.resolve() / name
    if not (case / "observed.json").exists():
        write_case(case, files)
        (case / "out").mkdir(exist_ok=True)
        sverify = str(options.sverify.resolve())
        visits = [word for probe in _probes(case) for word in (
            "--at", probe["at"] - 1, probe["user"],
            shlex.join([sverify, "snapshot", probe["name"]]))]
        (case / "observed.json").write_text(output(
            options.lab, case, "--phase", phase, "--share", sverify, "--out", case / "out",
            *visits))
    return case


def _outcome(case: Path, probe: Job) -> str:
    real = next(job for job in recorded(case)["jobs"] if job["name"] == probe["name"])
    if not real["accepted"]:
        return "refused"
    last = real["submit"] + _cycle((case / "slurm.conf").read_text())
    return "now" if real["start"] is not None and real["start"] <= last else "later"


def _prediction(sverify: Path, case: Path, probe: Job) -> str:
    answer = json.loads(output(sverify, "fit", case / "out" / probe["name"], "--format", "json",
                               "--user", probe["user"], "--", *shlex.split(probe["sbatch"])))
    if answer["cause"] == "refused":
        return "refused"
    return "now" if answer["starts"] == "now" else "later"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.fit", description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps each run, to be scored again")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--sverify", type=Path, default=_BUILD / "sverify")
    parser.add_argument("--lab", type=Path, default=_BUILD / "lab" / "slurm-lab")
    options = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    for seed in range(options.first_seed, options.first_seed + options.cases):
        try:
            case = _record(options, seed)
            for probe in _probes(case):
                said, did = _prediction(options.sverify, case, probe), _outcome(case, probe)
                tally[said, did] += 1
                if said != did:
                    print(f"{case.name} {probe['name']}: fit: {said}; Slurm: {did}", flush=True)
        except RunFailed as error:
            print(f"seed {seed}: {error}", file=sys.stderr)
            return 2
    for (said, did), count in sorted(tally.items()):
        print(f"{count:4}  fit: {said:8} Slurm: {did}")
    right = sum(count for (said, did), count in tally.items() if said == did)
    print(f"{right} of {tally.total()} right")
    return 0 if right >= 0.98 * tally.total() else 1


if __name__ == "__main__":
    sys.exit(main())

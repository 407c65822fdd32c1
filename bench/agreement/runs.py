"""Runs a case on both schedulers, and says where they differ."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOLERANCE = 60  # seconds

Timeline = dict[str, Any]
Job = dict[str, Any]


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Pair:
    """One job on real Slurm and on the reference scheduler."""

    real: Job
    simulated: Job

    def agrees(self, tolerance: int = TOLERANCE) -> bool:
        """Refused by both, never started by either, or started within the tolerance."""
        real, simulated = self.real["start"], self.simulated.get("start")
        if self.real["accepted"] != self.simulated.get("accepted"):
            return False
        if real is None or simulated is None:
            return bool(real == simulated)
        return bool(abs(real - simulated) <= tolerance)

    def parting(self) -> int:
        """When the two runs first treat the job differently."""
        if self.real["accepted"] != self.simulated.get("accepted"):
            return int(self.real["submit"])
        return min(int(job["start"]) for job in (self.real, self.simulated)
                   if job.get("start") is not None)

    def __str__(self) -> str:
        return f"{self.real['name']}: Slurm {_fate(self.real)}; simulate {_fate(self.simulated)}"


@dataclass(frozen=True)
class Programs:
    sverify: Path
    lab: Path

    def record(self, case: Path, phase: int) -> Timeline:
        """The real run, which the case's observed.json keeps."""
        observed = case / "observed.json"
        if not observed.exists():
            text = output(self.lab, case, "--phase", phase)
            observed.with_suffix(".part").write_text(text)
            observed.with_suffix(".part").rename(observed)
        return recorded(case)

    def pairs(self, case: Path) -> list[Pair]:
        real = recorded(case)
        text = output(self.sverify, "simulate", case, "--format", "json", "--phase", real["phase"],
                      "--slurm-version", real["slurm_version"])
        simulated = {job["name"]: job for job in json.loads(text)["jobs"]}
        return [Pair(job, simulated.get(job["name"], {})) for job in real["jobs"]]


def recorded(case: Path) -> Timeline:
    return dict(json.loads((case / "observed.json").read_text()))


def write_case(case: Path, files: dict[str, str]) -> None:
    case.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (case / name).write_text(text)


def output(*command: object, allowed: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode not in allowed:
        raise RunFailed(done.stderr.strip() or f"exit status {done.returncode}")
    return done.stdout


def _fate(job: Job) -> str:
    if not job.get("accepted"):
        return f"refuses it ({job.get('rejection')})"
    if job["start"] is None:
        return "never starts it"
    return f"starts it at {job['start']} on {job['nodes']} ({job['scheduler']})"

"""Submits jobs with Slurm's own commands."""

import re
import subprocess

from . import LabError
from .case import Job
from .cluster import Cluster

_MOST_WAITING = 200  # the conductor watches a bounded number of processes

Outcome = tuple[int | None, str | None]
"""The job's id, or why it was refused."""


class Submitter:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._waiting: list[subprocess.Popen[str]] = []

    def submit(self, job: Job) -> Outcome:
        return self._salloc(job) if job.interactive else self._sbatch(job)

    def _sbatch(self, job: Job) -> Outcome:
        options = ["--parsable", f"--job-name={job.name}", "--output=/dev/null", *job.flags]
        done = self._cluster.run("sbatch", *options, "--wrap=true", user=job.user)
        if done.returncode == 0 and (number := re.match(r"\d+", done.stdout)):
            return int(number[0]), None
        return self._refusal(done.stderr.strip().splitlines())

    def _salloc(self, job: Job) -> Outcome:
        """Stands for srun too, which asks the controller for its nodes in the same way (SUB-11).

        It has to stay alive while the job pends: the controller ends a job that it cannot tell.
        """
        self._waiting = [process for process in self._waiting if process.poll() is None]
        if len(self._waiting) >= _MOST_WAITING:
            raise LabError(f"more than {_MOST_WAITING} srun and salloc jobs wait at once")
        process = subprocess.Popen(
            ["salloc", "--no-shell", f"--job-name={job.name}", *job.flags],
            env=self._cluster.environment_of(job.user),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._waiting.append(process)
        assert process.stderr
        said = []
        for line in process.stderr:
            if number := re.search(r"(?:Pending|Granted) job allocation (\d+)", line):
                return int(number[1]), None
            said.append(line.strip())
        return self._refusal(said)

    def _refusal(self, lines: list[str]) -> Outcome:
        self._cluster.check_alive()
        return None, "; ".join(re.sub(r"^(sbatch|salloc): (error: )?", "", line) for line in lines)

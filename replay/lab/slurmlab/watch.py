"""Sees the controller's jobs, through one long-lived squeue and the controller's log."""

import re
import subprocess
from dataclasses import dataclass

from . import LabError
from .clock import ZERO
from .plumbing import CONTROLLER_LOG

_COLUMNS = (
    "JobID ArrayJobID ArrayTaskID State StartTime EndTime TimeUsed NodeList BatchHost RestartCnt "
    "Reason"
)


@dataclass(frozen=True)
class Row:
    id: int
    array_id: int
    array_task: str
    state: str
    start: int | None
    end: int | None
    used: int
    nodes: str
    batch_host: str
    restarts: int
    reason: str


@dataclass(frozen=True)
class Snapshot:
    rows: list[Row]
    started_by_main: set[int]
    """Jobs started by the main scheduler, or at submission, since the last snapshot."""
    preempted: set[int]
    """Jobs killed or requeued for another job since the last snapshot."""


class Watcher:
    def __init__(self, environment: dict[str, str]) -> None:
        layout = ",".join(f"{column}:0|" for column in _COLUMNS.split())
        self._squeue = subprocess.Popen(
            ["squeue", "--all", "--noheader", "--states=all", "--iterate=1", f"--Format={layout}"],
            env=environment | {"VCLOCK_ROLE": "watcher", "SLURM_TIME_FORMAT": "%s"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._log = CONTROLLER_LOG.open(errors="replace")
        self._read_rows()

    def look(self) -> Snapshot:
        assert self._squeue.stdin
        self._squeue.stdin.write("\n")
        self._squeue.stdin.flush()
        rows = sorted(self._read_rows(), key=lambda row: row.id)
        log = self._log.read()
        job = r"JobId=(?:\d+_\d+\()?(\d+)"
        by_main = re.findall(rf"sched: Allocate {job}", log)
        by_main += re.findall(rf"_slurm_rpc_allocate_resources {job} NodeList=[^(]", log)
        return Snapshot(
            rows,
            started_by_main=set(map(int, by_main)),
            preempted=set(map(int, re.findall(rf"preempted {job}\S* ha(?:s been|d to be) ", log))),
        )

    def _read_rows(self) -> list[Row]:
        assert self._squeue.stdout
        rows: list[Row] = []
        for line in self._squeue.stdout:
            if line.startswith("\f"):
                return rows
            if "|" in line:
                rows.append(_row(line))
        raise LabError("squeue stopped")


def _row(line: str) -> Row:
    job, array, task, state, start, end, used, nodes, host, restarts, reason = line.split("|")[:11]
    return Row(
        id=int(job),
        array_id=int(array) if array.isdigit() else int(job),
        array_task=task,
        state=state,
        start=int(start) - ZERO if start.isdigit() else None,
        end=int(end) - ZERO if end.isdigit() else None,
        used=_seconds(used),
        nodes=nodes,
        batch_host=host,
        restarts=int(restarts),
        reason=reason,
    )


def _seconds(duration: str) -> int:
    parts = reversed(re.findall(r"\d+", duration))
    return sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400)))

"""What happened to each job, and its form in observed.json."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from .case import Job
from .watch import Row, Snapshot

_ON_NODES = {"RUNNING", "SUSPENDED", "CONFIGURING"}
_UNFINISHED = _ON_NODES | {"PENDING", "COMPLETING"}


@dataclass
class Run:
    start: int
    end: int | None
    nodes: str
    scheduler: str


@dataclass
class History:
    job: Job
    id: int | None = None
    rejection: str | None = None
    state: str | None = None
    end: int | None = None
    preempted: int = 0
    reasons: list[tuple[int, str]] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)

    def update(self, row: Row, snapshot: Snapshot, now: int) -> None:
        was_on_nodes = self.state in _ON_NODES
        if row.state in _ON_NODES and not was_on_nodes:
            scheduler = "main" if row.id in snapshot.started_by_main else "backfill"
            start = now if row.start is None else row.start
            self.runs.append(Run(start, None, row.nodes, scheduler))
        elif was_on_nodes and row.state not in _ON_NODES:
            self.runs[-1].end = now
        newly_suspended = row.state == "SUSPENDED" and self.state != "SUSPENDED"
        if row.id in snapshot.preempted or newly_suspended:
            self.preempted += 1
        if row.state == "PENDING" and row.reason != "None":
            if self.state != "PENDING" or not self.reasons or self.reasons[-1][1] != row.reason:
                self.reasons.append((now, row.reason))
        self.end = None if row.state in _UNFINISHED else row.end
        self.state = row.state

    def is_unfinished(self) -> bool:
        return self.state in _UNFINISHED

    def summary(self) -> dict[str, Any]:
        first = self.runs[0] if self.runs else None
        submitted = self.id is not None or self.rejection is not None
        return {
            "name": self.job.name,
            "submit": self.job.at if submitted else None,
            "accepted": self.id is not None,
            "rejection": self.rejection,
            "start": first and first.start,
            "end": self.end,
            "state": self.state,
            "nodes": first and first.nodes,
            "scheduler": first and first.scheduler,
            "preempted": self.preempted,
            "reasons": self.reasons,
            "runs": [asdict(run) for run in self.runs],
        }


def render(heading: dict[str, Any], histories: list[History]) -> str:
    """JSON with one job a line."""
    jobs = ",\n".join(" " + json.dumps(history.summary()) for history in histories)
    return f'{json.dumps(heading)[:-1]}, "jobs": [\n{jobs}\n]}}\n'

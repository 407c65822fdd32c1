"""Plays a trace against a running cluster."""

import dataclasses
import subprocess
import sys
from collections import defaultdict
from typing import TextIO

from . import LabError, hardware, hostlist
from .case import Case
from .clock import ZERO, Clock
from .cluster import Cluster
from .history import History
from .nodes import Nodes
from .submit import Submitter
from .watch import Row, Watcher

_LOOK_EVERY = 10  # seconds between looks at pending reasons when nothing else happens


@dataclasses.dataclass(frozen=True)
class Visit:
    """A shell command that someone runs in the middle of a trace, with the clock stopped."""

    at: int
    user: str
    command: str


class Replay:
    def __init__(self, case: Case, clock: Clock, cluster: Cluster, nodes: Nodes) -> None:
        self._case = case
        self._clock = clock
        self._cluster = cluster
        self._nodes = nodes
        self._submitter = Submitter(cluster)
        self._watcher = Watcher(cluster.environment)
        self.histories = [History(job) for job in case.jobs]
        self._by_id: dict[int, History] = {}
        self._script_ends: dict[int, tuple[int, str]] = {}  # job id: when, and on which node

    def play(self, visits: list[Visit], to_the_end: bool) -> None:
        """Within one second: scripts end, then cancellations, submissions, visits and timers."""
        for visit in visits:
            if visit.at > self._case.until or visit.user not in ("root", *self._case.users()):
                raise LabError(f"--at {visit.at} {visit.user}: the case has no such time or user")
        self._boot_nodes()
        submissions, cancellations = defaultdict(list), defaultdict(list)
        for history in self.histories:
            submissions[history.job.at].append(history)
            if history.job.cancel is not None:
                cancellations[history.job.cancel].append(history)
        agenda = sorted({*submissions, *cancellations, *(v.at for v in visits)}, reverse=True)
        while (now := self._clock.now) <= self._case.until:
            if not (to_the_end or agenda or any(h.is_unfinished() for h in self.histories)):
                return
            self._end_scripts()
            if agenda and agenda[-1] <= now:
                due = agenda.pop()
                self._cancel([h for h in cancellations[due] if h.job.at < due])
                self._submit(submissions[due])
                self._cancel([h for h in cancellations[due] if h.job.at == due])
                self._receive([visit for visit in visits if visit.at == due])
            # Looking just after a multiple of the interval catches the timers due on it.
            next_look = now + 1 + -now % _LOOK_EVERY
            ends = (when for when, _ in self._script_ends.values())
            self._advance(min(next_look, self._case.until + 1, *agenda[-1:], *ends))

    def run_shell(self, command: str, user: str = "root", output: TextIO | None = None) -> int:
        """Runs a command of the user's while the nodes keep answering."""
        environment = self._cluster.environment_of(user)
        shell = subprocess.Popen(["sh", "-c", command], env=environment, stdout=output)
        while True:
            try:
                return shell.wait(0.05)
            except subprocess.TimeoutExpired:
                self._nodes.answer()

    def _receive(self, visits: list[Visit]) -> None:
        for visit in visits:
            if status := self.run_shell(visit.command, visit.user, sys.stderr):
                raise LabError(f"`{visit.command}` at {visit.at} ended with status {status}")
            self._catch_up()

    def _boot_nodes(self) -> None:
        listing = self._cluster.output("scontrol", "--all", "--oneliner", "show", "node")
        for node in hardware.describe(listing, self._case.gres_conf):
            self._nodes.register(node, ZERO + self._clock.now)
        while not self._clock.run(0, self._nodes.fileno()):
            self._nodes.answer()
        for words in self._case.scontrol:
            self._cluster.output("scontrol", *words)
            self._catch_up()

    def _advance(self, until: int) -> None:
        """Moves on to `until`, or stops short if a job starts or stops on the way."""
        while not self._clock.run(until, self._nodes.fileno()):
            if self._nodes.answer():
                self._catch_up()
                until = min([until, *(when for when, _ in self._script_ends.values())])
        self._cluster.check_alive()
        self._look(until - 1)

    def _catch_up(self) -> None:
        """Lets the present instant play out: stopped jobs leave their nodes one job at a time."""
        cleaned: set[tuple[int, int]] = set()
        while True:
            while not self._clock.settle(self._nodes.fileno()):
                self._nodes.answer()
            rows = self._look(self._clock.now)
            leaving = (r for r in rows if r.state == "COMPLETING")
            row = next((r for r in leaving if (r.id, r.restarts) not in cleaned), None)
            if row is None:
                return
            cleaned.add((row.id, row.restarts))
            self._clock.tick()
            for node in hostlist.expand(row.nodes):
                self._nodes.finish_epilog(row.id, node)

    def _look(self, now: int) -> list[Row]:
        snapshot = self._watcher.look()
        self._script_ends = {}
        for row in snapshot.rows:
            history = self._history_of(row)
            if history is None:
                continue
            history.update(row, snapshot, now)
            if row.state == "RUNNING" and history.job.runtime is not None:
                left = max(history.job.runtime - row.used, 0)
                self._script_ends[row.id] = (self._clock.now + left, row.batch_host)
        return snapshot.rows

    def _history_of(self, row: Row) -> History | None:
        """An array task gets a history of its own once Slurm gives it an id of its own."""
        if row.id not in self._by_id and (parent := self._by_id.get(row.array_id)):
            job = dataclasses.replace(parent.job, name=f"{parent.job.name}_{row.array_task}")
            self._by_id[row.id] = History(job, row.id)
            self.histories.append(self._by_id[row.id])
        return self._by_id.get(row.id)

    def _end_scripts(self) -> None:
        now = self._clock.now
        ending = [(job, node) for job, (when, node) in self._script_ends.items() if when <= now]
        for job_id, node in ending:
            if self._by_id[job_id].job.interactive:
                self._nodes.finish_allocation(job_id)
            else:
                self._nodes.finish_script(job_id, node)
        if ending:
            self._catch_up()
        if stuck := [job_id for job_id, _ in ending if job_id in self._script_ends]:
            raise LabError(f"slurmctld ignored the end of job {self._by_id[stuck[0]].job.name}")

    def _submit(self, histories: list[History]) -> None:
        for history in histories:
            history.id, history.rejection = self._submitter.submit(history.job)
            if history.id is not None:
                self._by_id[history.id] = history
            self._catch_up()

    def _cancel(self, histories: list[History]) -> None:
        ids = [str(history.id) for history in histories if history.id is not None]
        for job_id in ids:
            self._cluster.run("scancel", job_id)
        if ids:
            self._catch_up()

"""A random case while it is being made: what every family has in common."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

ACCOUNTS = {"ann": "optics", "bob": "optics", "cat": "plasma", "dan": "genes", "eve": "genes"}
_TIME_LIMITS = (1, 2, 3, 4, 5, 5, 6, 8, 10, 10, 15)
_SCHEDULER_OPTIONS: list[tuple[float, str, Sequence[int]]] = [
    (0.35, "bf_continue", ()),
    (0.25, "bf_interval", (10, 20, 60, 120)),
    (0.30, "bf_window", (5, 10, 15, 60, 2880)),
    (0.25, "bf_resolution", (30, 120, 300)),
    (0.10, "bf_max_job_user", (1, 2, 4)),
    (0.08, "bf_max_job_test", (3, 5, 1000)),
    (0.05, "bf_max_job_part", (2, 4)),
    (0.04, "bf_max_job_start", (1, 2)),
    (0.04, "bf_job_part_count_reserve", (1, 2)),
    (0.04, "bf_min_age_reserve", (60, 300)),
    (0.05, "bf_one_resv_per_job", ()),
    (0.08, "default_queue_depth", (2, 5, 1000)),
    (0.05, "partition_job_depth", (2, 4)),
    (0.10, "sched_interval", (20, 30, 120)),
    (0.08, "defer", ()),
]
_WEIGHTS = {"Age": 0.8, "Fairshare": 0.5, "JobSize": 0.5, "Partition": 0.4, "QOS": 0.6}


class Draft:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.settings = ["ClusterName=lab", "SlurmctldHost=head"]
        self.scheduler_options: list[str] = []
        self.records: list[str] = []
        self.gres: list[str] = []
        self.accounting: list[str] = []
        self._jobs: list[str] = []
        self._until = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, max(low, high))

    def maybe(self, probability: float, *choices: str) -> str:
        return self.pick(*choices) if self.chance(probability) else ""

    def width(self, most: int) -> int:
        """Most jobs are narrow, and a few take much of the machine."""
        return self.pick(1, 1, self.between(1, most // 2), self.between(1, most))

    def scheduling(self, weigh_gpus: bool = False) -> None:
        self.settings.append("SchedulerType=sched/" + (self.maybe(0.06, "builtin") or "backfill"))
        self.settings.append(self.maybe(0.4, "EnforcePartLimits=ALL", "EnforcePartLimits=ANY"))
        self.settings.append(self.maybe(0.06, "OverTimeLimit=1", "OverTimeLimit=2"))
        for probability, name, values in _SCHEDULER_OPTIONS:
            if self.chance(probability):
                self.scheduler_options.append(f"{name}={self.pick(*values)}" if values else name)
        if self.chance(0.3):
            self.settings.append("PriorityType=priority/basic")
            return
        self.settings.append("PriorityType=priority/multifactor")
        for factor, probability in _WEIGHTS.items():
            if self.chance(probability):
                self.settings.append(f"PriorityWeight{factor}={self.pick(1000, 10000, 100000)}")
        self.settings += [
            self.maybe(0.6, "PriorityMaxAge=10", "PriorityMaxAge=60", "PriorityMaxAge=1-0"),
            self.maybe(0.3, "PriorityCalcPeriod=1", "PriorityCalcPeriod=2"),
            self.maybe(0.3, "PriorityDecayHalfLife=30", "PriorityDecayHalfLife=14-0"),
            self.maybe(0.15, "PriorityFavorSmall=YES"),
            self.maybe(0.15, "PriorityFlags=SMALL_RELATIVE_TO_TIME", "PriorityFlags=NO_FAIR_TREE",
                       "PriorityFlags=ACCRUE_ALWAYS"),
            self.maybe(0.1, "PriorityWeightTRES=CPU=1000" + ",GRES/gpu=4000" * weigh_gpus),
        ]

    def accounts(self, enforce: str, qos: dict[str, str]) -> None:
        """Five users in three accounts, two of which share a parent. All may use every QOS."""
        self.settings.append("AccountingStorageType=accounting_storage/slurmdbd")
        self.settings.append(enforce and f"AccountingStorageEnforce={enforce}")
        self.accounting += [f"add qos {name} {values}" for name, values in qos.items()]
        allowed = ",".join(["normal", *qos])
        self.accounting.append(f"add account physics Fairshare={self.pick(1, 10, 50)}")
        for account in sorted(set(ACCOUNTS.values())):
            parent = "root" if account == "genes" else "physics"
            self.accounting.append(
                f"add account {account} Parent={parent} Fairshare={self.pick(1, 10, 50)}")
            users = ",".join(user for user in ACCOUNTS if ACCOUNTS[user] == account)
            self.accounting.append(
                f"add user {users} Account={account} QOS={allowed} DefaultQOS=normal")

    def partition(self, name: str, nodes: str, *options: str) -> None:
        self.records.append(_line(
            f"PartitionName={name} Nodes={nodes}",
            "" if any("Default=YES" in line for line in self.records) else "Default=YES",
            self.pick("MaxTime=15", "MaxTime=60", "MaxTime=1-0", "MaxTime=10", ""),
            self.maybe(0.6, "DefaultTime=5", "DefaultTime=10"),
            *options))

    def workload(self, request: Callable[[], list[str]]) -> None:
        """Jobs arrive singly or in bursts, and end early, on time, or not by themselves."""
        count, gap, at = self.between(10, 25), self.pick(10, 25, 45), 0
        while len(self._jobs) < count:
            user, flags = self.pick(*ACCOUNTS), request()
            limit = self.pick(*_TIME_LIMITS)
            timed = self.chance(0.95)
            flags += [f"-t {limit}" * timed, self.maybe(0.03, "--nice=100", "--begin=now+120")]
            command = self.maybe(0.05 * ("--no-requeue" not in flags), "srun", "salloc") or "sbatch"
            for _ in range(min(self.pick(1, 1, 1, 1, 2, 3), count - len(self._jobs))):
                runtime = self.pick(limit * 60, *(self.between(10, limit * 60) for _ in range(2)))
                timing = f"runtime: {runtime}, " * (not timed or self.chance(0.93))
                timing += f"cancel: {at + self.between(5, 400)}, " * self.chance(0.03)
                self._jobs.append(
                    f"  - {{name: j{len(self._jobs) + 1}, at: {at}, user: {user}, {timing}"
                    f'{command}: "{_line(*flags)}"}}')
            at += self.between(0, 2 * gap)
        self._until = min(3600, at + 2100)

    def files(self) -> dict[str, str]:
        options = ",".join(self.scheduler_options)
        lines = {
            "slurm.conf": [*self.settings, options and f"SchedulerParameters={options}",
                           *self.records],
            "gres.conf": self.gres,
            "sacctmgr.txt": self.accounting,
            "trace.yaml": [f"until: {self._until}", "jobs:", *self._jobs],
        }
        return {name: "".join(line.rstrip() + "\n" for line in text if line)
                for name, text in lines.items() if text}


def _line(*words: str) -> str:
    return " ".join(filter(None, words))

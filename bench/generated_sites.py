"""Sites of a chosen size, in which no two accounts, QOS, partitions or node classes are alike."""

from dataclasses import dataclass
from pathlib import Path

USERS_AN_ACCOUNT = 10
HEAD = """ClusterName=c
SlurmctldHost=h
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
GresTypes=gpu
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=1000
PriorityWeightQOS=1000
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
"""


@dataclass(frozen=True)
class Size:
    nodes: int = 1000
    classes: int = 2
    partitions: int = 4
    overlap: int = 1  # partitions that each node is in, beside the default one
    qos: int = 0  # each preempts those before it
    accounts: int = 100

    def node_lines(self) -> list[str]:
        share = self.nodes // self.classes
        return [f"NodeName=n[{i * share + 1}-{(i + 1) * share}] CPUs={32 + 4 * (i % 10)} "
                f"RealMemory={128000 + 8000 * i}" + (f" Gres=gpu:{2 + i % 3}" if i % 4 == 1 else "")
                for i in range(self.classes)]

    def partition_lines(self) -> list[str]:
        share = self.nodes // self.partitions
        return [f"PartitionName=all Nodes=n[1-{self.nodes}] Default=YES MaxTime=2-0"] + [
            f"PartitionName=p{i} MaxTime={60 * (4 + i)} PriorityTier={1 + i % self.overlap} "
            f"Nodes=n[{i * share + 1}-{min((i + self.overlap) * share, self.nodes)}]"
            for i in range(self.partitions)]

    def qos_commands(self) -> list[str]:
        return [f"add qos q{i} Priority={10 * (i + 1)} MaxWall={120 * (i + 1)} "
                f"MaxTRESPerUser=cpu={512 + 64 * i} GraceTime={60 * (i % 3)} "
                f"Preempt={','.join(['normal'] + [f'q{k}' for k in range(i)])}"
                for i in range(self.qos)]

    def account_commands(self) -> list[str]:
        commands = []
        for i in range(self.accounts):
            qos = ["normal"] + [f"q{k}" for k in range(self.qos) if (i - k) % self.qos < 3]
            users = [f"u{i}x{k}" for k in range(USERS_AN_ACCOUNT)]
            commands += [f"add account a{i} GrpTRES=cpu={256 + 4 * i} Fairshare={1 + i} "
                         f"QOS={','.join(qos)} DefaultQOS=normal",
                         f"add user {','.join(users[1:])} account=a{i}",
                         f"add user {users[0]} account=a{i} MaxJobs={10 + i} Fairshare={2 + i}"]
        return commands

    def write(self, folder: Path) -> Path:
        preemption = ["PreemptType=preempt/qos", "PreemptMode=REQUEUE"] if self.qos else []
        files = {"slurm.conf": [HEAD, *preemption, *self.node_lines(), *self.partition_lines()],
                 "sacctmgr.txt": self.qos_commands() + self.account_commands()}
        folder.mkdir(parents=True, exist_ok=True)
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")
        return folder

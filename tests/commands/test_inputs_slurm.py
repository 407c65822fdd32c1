"""The nodes and partitions of real sites, field by field against a real slurmctld 22.05.

A few sites are compared, or all of them if SVERIFY_ALL_SITES is set.
"""

import os
import re
import subprocess
import unittest

from support import SHARED, CommandTest, needs_shared, needs_slurm, run
from test_inputs import BROKEN_AS_PUBLISHED, manifest

SHOW = "scontrol -a -o show node; scontrol -a -o show partition"
QUICK = ("boivoador", "diku", "gatech-ice", "shine", "slac")
# These need a special build, a file that is not published, or a later release.
DROPPED = (b"frontend", b"topologyplugin", b"debugflags")
UNSET = ("(null)", "N/A", "NONE", "ALL", "UNLIMITED", None)


def fields(line):
    return dict(reversed(re.findall(r"(?:^| )(\w+)=(\S*)", line)))


def number(text):
    return None if text in UNSET else int(text)


def minutes(text):
    if text in UNSET:
        return None
    days, hours, rest, _ = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):(\d+)", text).groups("0")
    return (int(days) * 24 + int(hours)) * 60 + int(rest)


def names(text):
    return [] if text in UNSET else text.split(",")


def expand(hostlist):
    item = r"(?:[^,\[]|\[[^\]]*\])+"
    for pattern in re.findall(item, hostlist):
        head, _, rest = pattern.partition("[")
        if not rest:
            yield head
            continue
        for span in rest.rstrip("]").split(","):
            low, _, high = span.partition("-")
            for index in range(int(low), int(high or low) + 1):
                yield head + str(index).zfill(len(low))


def gres_counts(entries):
    counts = {}
    for name, kind, count in entries:
        counts[name, kind] = counts.get((name, kind), 0) + count
    return {key: count for key, count in counts.items() if count}


def real_gres(text):
    for item in names(re.sub(r"\([^)]*\)", "", text) or None):
        name, *rest = (word for word in item.split(":") if word != "no_consume")
        count = int(rest.pop()) if rest and rest[-1].isdigit() else 1
        yield name, rest[0] if rest else None, count


def real_node(node):
    return {
        "cpus": int(node["CPUTot"]), "usable_cpus": int(node["CPUEfctv"]),
        "sockets": int(node["Sockets"]), "cores_per_socket": int(node["CoresPerSocket"]),
        "threads_per_core": int(node["ThreadsPerCore"]), "memory_mb": int(node["RealMemory"]),
        "usable_memory_mb": int(node["RealMemory"]) - int(node.get("MemSpecLimit", 0)),
        "tmp_disk_mb": int(node["TmpDisk"]), "weight": int(node["Weight"]),
        "features": sorted(set(names(node["AvailableFeatures"]))),
        "gres": gres_counts(real_gres(node["Gres"])),
        "available": not re.search("DOWN|DRAIN|FAIL|FUTURE", node["State"]),
        "partitions": sorted(names(node.get("Partitions"))),
    }


def real_partition(part):
    part = {**part, **fields(part["JobDefaults"].replace(",", " "))}
    counts = {
        "nodes": "TotalNodes", "min_nodes": "MinNodes", "max_nodes": "MaxNodes",
        "max_cpus_per_node": "MaxCPUsPerNode", "priority_tier": "PriorityTier",
        "priority_job_factor": "PriorityJobFactor", "grace_time_seconds": "GraceTime",
        "def_mem_per_cpu_mb": "DefMemPerCPU", "def_mem_per_node_mb": "DefMemPerNode",
        "max_mem_per_cpu_mb": "MaxMemPerCPU", "max_mem_per_node_mb": "MaxMemPerNode",
        "def_mem_per_gpu_mb": "DefMemPerGPU", "def_cpu_per_gpu": "DefCpuPerGPU"}
    lists = {"allow_accounts": "AllowAccounts", "deny_accounts": "DenyAccounts",
             "allow_qos": "AllowQos", "deny_qos": "DenyQos", "allow_groups": "AllowGroups"}
    flags = {"default": "Default", "exclusive_user": "ExclusiveUser", "root_only": "RootOnly"}
    return {
        **{ours: number(part.get(key)) for ours, key in counts.items()},
        **{ours: names(part.get(key)) for ours, key in lists.items()},
        **{ours: part[key] == "YES" for ours, key in flags.items()},
        "state": part["State"], "over_subscribe": part["OverSubscribe"],
        "preempt_mode": part["PreemptMode"].replace("GANG,", "").replace("GANG", "OFF"),
        "qos": None if part["QoS"] in UNSET else part["QoS"],
        "max_time_minutes": minutes(part["MaxTime"]),
        "default_time_minutes": minutes(part["DefaultTime"]),
    }


@needs_shared
@needs_slurm
class AgainstSlurmTest(CommandTest):
    def real_records(self, case, shown):
        qos = sorted({part["qos"] for part in shown["partitions"] if part["qos"]})
        (case / "trace.yaml").write_text("until: 1\n")
        (case / "sacctmgr.txt").write_text("".join(f"add qos {name}\n" for name in qos))
        lab = subprocess.run(
            [SHARED / "lab" / "slurm-lab", case, "-o", case / "observed.json", "--then", SHOW],
            capture_output=True, text=True, timeout=1800)
        self.assertEqual(lab.returncode, 0, lab.stderr)
        return [fields(line) for line in lab.stdout.splitlines()]

    def compare(self, shown, records):
        nodes = [record for record in records if "NodeName" in record]
        real = {node["NodeName"]: real_node(node) for node in nodes}
        rank = {name: index for index, name in enumerate(real)}
        self.assertEqual(shown["nodes"], len(real))
        first_of_class = []
        for ours in shown["node_classes"]:
            members = list(expand(ours["names"]))
            self.assertEqual(members, sorted(members, key=rank.get))
            first_of_class.append(rank[members[0]])
            ours["partitions"].sort()
            ours["gres"] = gres_counts((g["name"], g["type"], g["count"]) for g in ours["gres"])
            for name in members:
                self.assertEqual({key: ours[key] for key in real[name]}, real[name], name)
        self.assertEqual(first_of_class, sorted(first_of_class))

        partitions = {part["PartitionName"]: part for part in records if "PartitionName" in part}
        self.assertCountEqual([part["name"] for part in shown["partitions"]], partitions)
        for ours in shown["partitions"]:
            expected = real_partition(partitions[ours["name"]])
            self.assertEqual({key: ours[key] for key in expected}, expected, ours["name"])

    def check(self, case):
        shown = self.json("show", case, "--slurm-version", "22.05")
        self.compare(shown, self.real_records(case, shown))

    def runnable_copy(self, site):
        """Without the lines that 22.05 refuses."""
        files = {path.name: path.read_bytes() for path in site.iterdir()
                 if not path.name.startswith("sacctmgr")}
        errors = run("show", site, "--slurm-version", "22.05").stderr
        refused = re.findall(r"([^/\n]+):(\d+): error: ", errors)
        for name, content in files.items():
            files[name] = b"\n".join(
                line for number, line in enumerate(content.split(b"\n"), 1)
                if (name, str(number)) not in refused and not line.lower().startswith(DROPPED))
        return self.folder(files)

    def test_sites(self):
        for row in manifest("site"):
            wanted = row["name"] in QUICK or "SVERIFY_ALL_SITES" in os.environ
            if wanted and row["name"] not in BROKEN_AS_PUBLISHED:
                with self.subTest(row["name"]):
                    self.check(self.runnable_copy(SHARED / "sites" / row["name"]))

    def test_order_and_traps(self):
        self.check(self.site("""
            ClusterName=c
            SlurmctldHost=h
            SelectType=select/cons_tres
            SelectTypeParameters=CR_Core
            NodeName=n10,n9,N2,n01,n010,a,n1,n1a,n1-2,r2n10,r10n2,r2n9 CPUs=4
            NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=0x400 Features=x
            NodeName=s1 CPUs=5 CoreSpecCount=9 MemSpecLimit=2k
            NodeName=s2 ThreadsPerCore=2 CpuSpecList=0-3 Feature=y Weight=010
            NodeName=s3 Boards=2 SocketsPerBoard=2 State=DRAIN
            PartitionName=DEFAULT Priority=7 DefMemPerNode=5 AllowQos=Normal ExclusiveUser=YES
            PartitionName=p Nodes=ALL PriorityTier=2 DefMemPerCPU=1 Default=YES Shared=YES:1
            PartitionName=q Nodes=s[1-2] Default=YES OverSubscribe=FORCE MaxTime=1:30 DefaultTime=3
            """))


if __name__ == "__main__":
    unittest.main()

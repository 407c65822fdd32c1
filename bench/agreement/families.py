"""The four kinds of random case. Each is a pure function of its seed."""

from collections.abc import Callable

from .draft import ACCOUNTS, Draft


def _select(draft: Draft, plugin: str, *parameters: str) -> None:
    draft.settings.append(f"SelectType=select/{plugin}")
    if parameters:
        draft.settings.append(f"SelectTypeParameters={draft.pick(*parameters)}")


def _equal_nodes(draft: Draft, most: int) -> tuple[int, int, Callable[[], str]]:
    """Gives the nodes, the CPUs of each, and a source of job sizes that suit the select plugin."""
    nodes, cpus, shared = draft.between(2, most), draft.pick(2, 4, 8), draft.chance(0.65)
    if shared:
        _select(draft, "cons_tres", "CR_Core", "CR_Core_Memory", "CR_CPU")
        draft.settings.append("DefMemPerCPU=1000")
    else:
        _select(draft, "linear")
    draft.records.append(f"NodeName=n[1-{nodes}] Sockets=1 CoresPerSocket={cpus} ThreadsPerCore=1 "
                         f"RealMemory={cpus * 2000}")

    def size() -> str:
        if not shared:
            return f"-N{draft.width(nodes)}"
        return draft.pick(f"-c{draft.between(1, cpus)}", f"-n{draft.between(1, 2 * cpus)}",
                          f"-N{draft.width(nodes)} --ntasks-per-node={cpus}",
                          f"-N{draft.width(nodes)} --exclusive")

    return nodes, cpus, size


def whole_nodes(draft: Draft) -> None:
    nodes, fat, linear = draft.between(4, 16), draft.pick(0, 0, 2, 3), draft.chance(0.6)
    if linear:
        _select(draft, "linear")
    else:
        _select(draft, "cons_tres", "CR_Core")
    sharing = "" if linear else "OverSubscribe=EXCLUSIVE"
    draft.scheduling()
    accounted, licensed = draft.chance(0.5), draft.chance(0.12)
    if accounted:
        draft.accounts(draft.pick("associations", "limits,qos"), {"high": "Priority=100"})
    draft.settings.append("Licenses=solver:3" * licensed)
    hardware = "Sockets=2 CoresPerSocket=2 ThreadsPerCore=1"
    draft.records.append(f"NodeName=n[1-{nodes}] {hardware} RealMemory=8000")
    if fat:
        draft.records.append(f"NodeName=fat[1-{fat}] {hardware} RealMemory=64000 Features=fat "
                             + draft.maybe(0.7, "Weight=10"))
    draft.records.append(draft.maybe(0.08, f"DownNodes=n{nodes} State=DRAIN Reason=repair"))
    draft.partition("batch", "ALL", sharing, draft.maybe(0.1, f"MaxNodes={nodes // 2}"))
    part = draft.between(2, nodes) if draft.chance(0.6) else 0
    if part:
        draft.partition("quick", f"n[1-{part}]", sharing, draft.maybe(0.4, "PriorityTier=2"),
                        draft.maybe(0.4, "PriorityJobFactor=5"))

    def request() -> list[str]:
        if part and draft.chance(0.35):
            flags = [draft.pick("-p quick", "-p quick", "-p quick,batch"), f"-N{draft.width(part)}"]
        elif fat and draft.chance(0.15):
            flags = [f"-N{draft.width(fat)}", draft.pick("-C fat", "--mem=32G")]
        else:
            flags = [draft.maybe(0.2, f"-n{draft.between(1, 4 * nodes)}")
                     or f"-N{draft.width(nodes + fat)}"]
        return [*flags, draft.maybe(0.2 * accounted, "--qos=high"),
                draft.maybe(0.4 * licensed, "-L solver:1", "-L solver:2")]

    draft.workload(request)


def shared_nodes(draft: Draft) -> None:
    plain, accelerated, gpus = draft.between(1, 3), draft.between(1, 3), draft.pick(2, 4)
    cores, threads, two_types = draft.pick(4, 8), draft.pick(1, 1, 2), draft.chance(0.35)
    cpus = 2 * cores * threads
    _select(draft, "cons_tres", *["CR_Core_Memory"] * 4, "CR_CPU_Memory", "CR_Core")
    draft.scheduling(weigh_gpus=True)
    draft.settings += ["GresTypes=gpu", "AccountingStorageTRES=gres/gpu",
                       draft.maybe(0.9, "DefMemPerCPU=1000", "DefMemPerCPU=2000"),
                       draft.maybe(0.1, "MaxMemPerCPU=4000")]
    draft.accounts(draft.pick("associations", "limits"), {})
    hardware = (f"Sockets=2 CoresPerSocket={cores} ThreadsPerCore={threads} "
                f"RealMemory={cpus * 2000}")
    draft.records.append(f"NodeName=n[1-{plain}] {hardware}")
    groups = {f"g[1-{accelerated}]": "a100"} | ({"v1": "v100"} if two_types else {})
    weight, bound = draft.maybe(0.5, "Weight=10"), draft.chance(0.2)
    for names, kind in groups.items():
        draft.records.append(f"NodeName={names} {hardware} Gres=gpu:{kind}:{gpus} {weight}")
        for gpu in range(gpus):
            first = cores * (2 * gpu // gpus)
            draft.gres.append(f"NodeName={names} Name=gpu Type={kind} File=/dev/nvidia{gpu} "
                              + f"Cores={first}-{first + cores - 1}" * bound)
    overlap = draft.chance(0.5)
    draft.partition("cpu", "ALL" if overlap else f"n[1-{plain}]", draft.maybe(0.1, "LLN=YES"),
                    draft.maybe(0.15, f"MaxCPUsPerNode={cpus * 3 // 4}", "ExclusiveUser=YES"))
    draft.partition("gpu", ",".join(groups), draft.maybe(0.3, "PriorityTier=2"),
                    draft.maybe(0.2, "DefCpuPerGPU=2", "DefMemPerGPU=4000"))

    def request() -> list[str]:
        memory = draft.maybe(0.4, f"--mem={draft.between(1, cpus * 3 // 2)}G", "--mem-per-cpu=3000",
                             "--mem-per-cpu=500")
        if draft.chance(0.5):
            wide = draft.width(plain + accelerated * overlap)
            return [draft.pick(f"-c{draft.between(1, cpus * 3 // 4)}",
                               f"-n{draft.between(1, cpus * wide)}",
                               f"-n{draft.between(2, 4)} -c{draft.pick(2, 4)}",
                               f"-N{wide} --ntasks-per-node={draft.pick(2, cores, cpus // 2)}"),
                    memory, draft.maybe(0.08, "--exclusive")]
        kind = draft.maybe(0.3, *(f"{kind}:" for kind in groups.values()))
        count, wide = draft.width(gpus), draft.width(accelerated)
        return ["-p gpu", memory, draft.pick(
            f"--gres=gpu:{kind}{count} -c{draft.pick(1, 2, 4, cores)}",
            f"--gres=gpu:{kind}{count} -c{draft.pick(1, 2, 4, cores)}",
            f"-N{wide} --gpus-per-node={kind}{count}",
            f"--gpus={kind}{draft.between(1, gpus * wide)}",
            f"--gres=gpu:{count} --cpus-per-gpu=2",
            f"-n{count} --gpus-per-task=1 -c2")]

    draft.workload(request)


def limits(draft: Draft) -> None:
    nodes, cpus, size = _equal_nodes(draft, 10)
    draft.scheduling()
    draft.scheduler_options += ["assoc_limit_stop"] * draft.chance(0.2)

    def tres() -> str:
        allowed = draft.between(2, nodes)
        return draft.pick(f"node={allowed}", f"cpu={allowed * cpus}")

    def limit(*names: str) -> str:
        name = draft.pick(*names)
        if name == "GrpTRESRunMins":
            return f"{name}=cpu={nodes * cpus * draft.between(3, 10)}"
        if "TRES" in name:
            return f"{name}={tres()}"
        return f"{name}={draft.between(5, 12) if 'Wall' in name else draft.between(1, 4)}"

    common = ("GrpTRES", "GrpTRES", "GrpJobs", "GrpTRESRunMins", "MaxTRESPerJob", "MaxWall")

    def qos_limit() -> str:
        return limit(*common, "MaxTRESPerUser", "MaxTRESPerUser", "MaxTRESPerAccount",
                     "MaxJobsPerUser", "MaxJobsPerAccount", "MaxSubmitJobsPerUser",
                     "MaxJobsAccruePerUser") + draft.maybe(
                         0.3, *[" Flags=DenyOnLimit"] * 3, " Flags=OverPartQOS", " Flags=NoReserve")

    draft.accounts(draft.pick("limits", "limits,qos", "safe,qos"),
                   {"high": f"Priority=100 {qos_limit()}", "cap": qos_limit()})
    draft.accounting.append(draft.maybe(0.5, f"modify qos normal set {qos_limit()}"))
    holders = [f"account {name}" for name in ("physics", "optics", "genes")]
    for holder in draft.random.sample([*holders, f"user {draft.pick(*ACCOUNTS)}"], 2):
        values = limit(*common, "MaxJobs", "MaxSubmitJobs", "GrpJobsAccrue")
        draft.accounting.append(f"modify {holder} set {values}")
    draft.partition("batch", "ALL", draft.maybe(0.3, "QOS=cap"))
    second = draft.chance(0.4)
    if second:
        draft.partition("extra", "ALL", draft.maybe(0.6, "QOS=cap"),
                        draft.maybe(0.3, "AllowAccounts=optics,genes", "DenyQos=high"))
    draft.workload(lambda: [draft.maybe(0.3 * second, "-p extra"), size(),
                            draft.maybe(0.25, "--qos=high")])


def preemption(draft: Draft) -> None:
    nodes, _, size = _equal_nodes(draft, 6)
    draft.scheduling()
    by_qos, mode = draft.chance(0.5), draft.pick("CANCEL", "REQUEUE", "REQUEUE", "SUSPEND,GANG")
    grace = draft.maybe(0.3, "GraceTime=30", "GraceTime=120")
    suspends = "SUSPEND" in mode
    own_mode = draft.maybe(0.25 * (not suspends), "PreemptMode=CANCEL", "PreemptMode=REQUEUE")
    draft.settings += ["PreemptType=preempt/" + ("qos" if by_qos else "partition_prio"),
                       f"PreemptMode={mode}", draft.maybe(0.1, "JobRequeue=0"),
                       draft.maybe(0.2 * (not suspends), "PreemptExemptTime=00:02:00")]
    draft.scheduler_options += ["preempt_youngest_first"] * draft.chance(0.15)
    draft.scheduler_options += ["preempt_strict_order"] * draft.chance(0.1)
    if by_qos:
        draft.accounts("limits,qos", {
            "low": f"Priority=1 {grace} {own_mode}",
            "high": "Priority=100 Preempt=" + draft.pick("low", "low,normal")})
        draft.accounting.append(draft.maybe(0.4, "modify qos normal set Priority=10 Preempt=low"))
        draft.partition("batch", "ALL", "OverSubscribe=FORCE:1" * suspends)
        ranks = ["--qos=low", "--qos=low", "", "--qos=high"]
    else:
        draft.partition("low", "ALL", "PriorityTier=1", grace, own_mode)
        draft.partition("owner", draft.pick("ALL", f"n[1-{draft.between(2, nodes)}]"),
                        "PriorityTier=10", draft.maybe(0.5, "PreemptMode=OFF"))
        ranks = ["", "", "-p owner"]
        if draft.chance(0.3):
            draft.partition("middle", "ALL", "PriorityTier=5")
            ranks.append("-p middle")
    draft.workload(lambda: [draft.pick(*ranks), size(), draft.maybe(0.05, "--no-requeue")])


FAMILIES = {"whole": whole_nodes, "shared": shared_nodes, "limits": limits, "preempt": preemption}


def generate(seed: int) -> tuple[str, dict[str, str], int]:
    """The case's name, its files, and the phase of Slurm's timers to run it at."""
    family = list(FAMILIES)[seed % len(FAMILIES)]
    draft = Draft(f"{family}-{seed}")
    FAMILIES[family](draft)
    return f"{family}-{seed}", draft.files(), draft.between(0, 59)

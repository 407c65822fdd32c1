"""Rewrites a site's slurm.conf so that it runs in the lab. Scheduling keys pass unchanged."""

import re
from pathlib import Path

from . import hostlist
from .case import SCRIPTS, TOPOLOGIES, Case, Line, fields

HOST = "lab"
RUN = Path("/run/lab")
STATE = RUN / "state"
CONTROLLER_PORT = 6817
NODE_PORT = 6818
CONTROLLER_LOG = RUN / "slurmctld.log"
DATABASE_SOCKET = RUN / "mariadb.sock"

_FORCED = {
    "SlurmctldHost": HOST,
    "SlurmctldPort": CONTROLLER_PORT,
    "SlurmdPort": NODE_PORT,
    "SlurmUser": "root",
    "AuthType": "auth/none",
    "CredType": "cred/none",
    "StateSaveLocation": STATE,
    "SlurmctldPidFile": RUN / "slurmctld.pid",
    "SlurmctldLogFile": CONTROLLER_LOG,
    "SlurmctldDebug": "info",
    "ProctrackType": "proctrack/pgid",
    "MailProg": "/bin/true",
    "MessageTimeout": 60,
    "SlurmdTimeout": 0,
    "TreeWidth": 4,
    "AccountingStorageType": "accounting_storage/slurmdbd",
    "AccountingStorageHost": HOST,
}

_DROPPED = re.compile(
    r"""control(machine|addr)|backup(controller|addr)|slurmctld(addr|primary\w+|syslogdebug)
    |slurmd(user|logfile|pidfile|spooldir|parameters|debug|syslogdebug)|slurmsched\w+
    |auth\w+|jobcredential\w+|cryptotype|tls\w+|cert(gen|mgr)\w+|hashplugin|communicationparameters
    |accountingstorage(backuphost|externalhost|loc|parameters|pass|port|user)|defaultstorage\w+
    |jobcomp\w+|jobacctgather\w+|acctgather\w+|extsensors\w+|metrics\w+|logtimeformat
    |\w*prolog\w*|\w*epilog\w*|prep\w+|healthcheck\w+|\w+program|maildomain
    |(suspend|resume)\w+|taskplugin\w*|jobcontainertype|namespace(type|plugin)|corespecplugin
    |switch(type|parameters)|mpi\w+|launch\w+|route(plugin)|plugindir|plugstackconfig
    |nodefeaturesplugins|burstbuffertype|slurmctldplugstack|gpufreqdef|inactivelimit|firstjobid""",
    re.I | re.X,
)
_DROPPED_OPTIONS = re.compile(r"enable_(configless|stepmgr|rpc_queue)|rl_\w+|conmgr_\w+", re.I)
_NODE_PLUMBING = {"nodeaddr", "nodehostname", "bcastaddr", "port"}
_POWER_SAVING = {"suspendtime", "suspendtimeout", "resumetimeout", "powerdownonidle"}
_DROPPED_RECORDS = {"frontendname"}
_RECORDS = {"nodename", "partitionname", "nodeset", "downnodes"}


def cluster_name(case: Case) -> str:
    return case.setting("ClusterName", "lab").lower()


def node_names(case: Case) -> list[str]:
    lists = (fields(line).get("nodename", "DEFAULT") for line in case.slurm_conf)
    return [name for text in lists if text.upper() != "DEFAULT" for name in hostlist.expand(text)]


def write_slurm_conf(case: Case, partitions: bool = True) -> None:
    forced: dict[str, object] = {"ClusterName": cluster_name(case), **_FORCED}
    replaced = {key.lower() for key in forced}
    lines = [f"{key}={value}" for key, value in forced.items()]
    for line in case.slurm_conf:
        if line[0][0].lower() in _DROPPED_RECORDS:
            continue
        if line[0][0].lower() == "partitionname" and not partitions:
            continue
        if line[0][0].lower() in _RECORDS:
            kept = _record(line)
        else:
            kept = _settings([pair for pair in line if pair[0].lower() not in replaced], case)
        if kept:
            lines.append(" ".join(f"{key}={value}" for key, value in kept))
    if not partitions:
        lines.append("PartitionName=placeholder Nodes=ALL")
    (RUN / "slurm.conf").write_text("\n".join(lines) + "\n")
    (RUN / "gres.conf").touch()  # the case's own reaches the controller by node registration
    STATE.mkdir(exist_ok=True)
    for name, text in case.verbatim.items():
        (RUN / name).write_text(text)


def write_slurmdbd_conf() -> None:
    path = RUN / "slurmdbd.conf"
    path.touch(0o600)
    path.write_text(
        f"AuthType=auth/none\nDbdHost={HOST}\nSlurmUser=root\nMessageTimeout=60\n"
        f"LogFile={RUN}/slurmdbd.log\nPidFile={RUN}/slurmdbd.pid\n"
        "StorageType=accounting_storage/mysql\nStorageHost=localhost\nStorageUser=root\n"
    )


def _record(line: Line) -> Line:
    """A node or partition line. Cloud nodes become ordinary nodes that are always on."""
    return [
        (key, value)
        for key, value in line
        if key.lower() not in _NODE_PLUMBING | _POWER_SAVING
        and not _DROPPED.fullmatch(key)
        and (key.lower(), value.lower()) != ("state", "cloud")
    ]


def _settings(line: Line, case: Case) -> Line:
    kept: Line = []
    for key, value in line:
        options = value.strip('"').split(",")
        script = SCRIPTS.get(key.lower())
        if script and script not in case.verbatim:
            value = ",".join(name for name in options if not name.endswith("lua"))
        elif key.lower() == "slurmctldparameters":
            value = ",".join(name for name in options if not _DROPPED_OPTIONS.match(name))
        elif key.lower() == "topologyplugin" and not case.verbatim.keys() & set(TOPOLOGIES):
            continue  # slurmctld would wait for the file to appear
        if value and not _DROPPED.fullmatch(key):
            kept.append((key, value))
    return kept

"""Starts MariaDB, slurmdbd and slurmctld, and runs Slurm's commands against them."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from . import SYSTEM_PATH, LabError, plumbing
from .case import Case
from .clock import Clock
from .plumbing import DATABASE_SOCKET, RUN

_DATA = RUN / "database"
_DATABASE_OPTIONS = [
    "--no-defaults",
    f"--datadir={_DATA}",
    f"--tmpdir={RUN}",
    "--innodb-buffer-pool-size=32M",
    "--innodb-log-file-size=8M",
    "--innodb-use-native-aio=0",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-stats-persistent=0",
    "--innodb-file-per-table=0",
]
_DBD_PORT = 6819
_PATIENCE = 60  # real seconds
_HARMLESS = ("nothing new added", "nothing added", "nothing modified", "already exist")


class Cluster:
    def __init__(self, prefix: Path, clock: Clock, uids: dict[str, int]) -> None:
        self._prefix = prefix
        self._clock = clock
        self._uids = uids
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.environment = {
            "PATH": f"{prefix}/bin:{prefix}/sbin:{SYSTEM_PATH}",
            "SLURM_CONF": str(RUN / "slurm.conf"),
            "MYSQL_UNIX_PORT": str(DATABASE_SOCKET),
            "TZ": "UTC",
            **clock.environment,
        }
        self.version = slurm_version(prefix)

    def start(self, case: Case) -> None:
        plumbing.write_slurmdbd_conf()
        _create_database()
        self._start_accounting()
        self._sacctmgr(["add", "cluster", plumbing.cluster_name(case)])
        if case.sacctmgr and case.setting("AccountingStorageTRES"):
            self._register_tres(case)
        for words in case.sacctmgr:
            self._sacctmgr(words)
        plumbing.write_slurm_conf(case)
        self._start_daemon("slurmctld", plumbing.CONTROLLER_PORT, "-i")

    def environment_of(self, user: str) -> dict[str, str]:
        return self.environment | {"VCLOCK_UID": str(self._uids[user])}

    def run(self, *command: str, user: str = "root") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                env=self.environment_of(user),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired as error:
            self.check_alive()
            raise LabError(f"{' '.join(command)}: no answer") from error

    def output(self, *command: str) -> str:
        done = self.run(*command)
        if done.returncode:
            self.check_alive()
            raise LabError(f"{' '.join(command)}: {(done.stderr + done.stdout).strip()}")
        return done.stdout

    def check_alive(self) -> None:
        for name, process in self._daemons.items():
            if process.poll() is not None:
                raise _failure(name, "stopped")

    def _sacctmgr(self, words: list[str]) -> None:
        done = self.run("sacctmgr", "-i", *words)
        said = (done.stderr + done.stdout).strip()
        if done.returncode and not any(phrase in said.lower() for phrase in _HARMLESS):
            raise LabError(f"sacctmgr {' '.join(words)}: {said}")
        self._clock.settle()

    def _register_tres(self, case: Case) -> None:
        """Limits can name gres/gpu only once a controller has told the database about it.

        That controller runs without the case's partitions, which may refer to a QOS not yet added.
        """
        plumbing.write_slurm_conf(case, partitions=False)
        self._start_daemon("slurmctld", plumbing.CONTROLLER_PORT, "-i")
        self._stop("slurmctld", signal.SIGKILL)
        self._clock.settle()
        for path in plumbing.STATE.iterdir():
            if path.is_file() and path.name != "clustername":
                path.unlink()

    def _start_accounting(self) -> None:
        options = ["--user=root", "--skip-grant-tables", "--skip-networking"]
        command = ["mariadbd", *_DATABASE_OPTIONS, *options, f"--socket={DATABASE_SOCKET}"]
        self._spawn(command, {"PATH": SYSTEM_PATH})
        self._await("mariadbd", _database_is_up)
        self._start_daemon("slurmdbd", _DBD_PORT)

    def _start_daemon(self, name: str, port: int, *options: str) -> None:
        command = [str(self._prefix / "sbin" / name), "-D", *options]
        self._spawn(command, self.environment | {"VCLOCK_ROLE": "daemon"})
        self._await(name, lambda: _is_listening(port))
        self._clock.settle()
        self.check_alive()

    def _spawn(self, command: list[str], environment: dict[str, str]) -> None:
        name = Path(command[0]).name
        with (RUN / f"{name}.out").open("w") as log:
            self._daemons[name] = subprocess.Popen(
                command, env=environment, cwd=RUN, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _stop(self, name: str, how: signal.Signals) -> None:
        process = self._daemons.pop(name)
        process.send_signal(how)
        process.wait()

    def _await(self, name: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not is_ready():
            self.check_alive()
            if time.monotonic() > deadline:
                raise _failure(name, "did not start")
            time.sleep(0.01)


def slurm_version(prefix: Path) -> str:
    done = subprocess.run([prefix / "sbin/slurmctld", "-V"], capture_output=True, text=True)
    if done.returncode or not done.stdout:
        raise LabError(f"{prefix}/sbin/slurmctld -V: {done.stderr.strip()}")
    return done.stdout.split()[-1]


def _failure(daemon: str, what: str) -> LabError:
    tail = (RUN / f"{daemon}.out").read_text(errors="replace").splitlines()[-8:]
    return LabError("\n  ".join([f"{daemon} {what}; its last words were:", *tail]))


def _create_database() -> None:
    command = ["mariadb-install-db", *_DATABASE_OPTIONS, "--skip-test-db", "--force"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"mariadb-install-db: {(done.stderr + done.stdout).strip()}")


def _database_is_up() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(DATABASE_SOCKET)) == 0 and bool(probe.recv(1))


def _is_listening(port: int) -> bool:
    return f":{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()

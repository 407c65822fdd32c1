"""The private namespaces that a lab runs in, and the users and hosts made up inside them."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import HOME, SYSTEM_PATH, LabError, plumbing
from .case import Case
from .plumbing import HOST, RUN

_MARKER = "SLURM_LAB_INSIDE"
_UNSHARE = ("unshare --user --map-root-user --net --mount --uts --ipc --pid --kill-child "
            "--mount-proc").split()
_NEW_ROOT = Path("/sys")  # any folder that the lab does not need will do
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_FIRST_UID = 20000
_FIRST_GID = 50000


def is_inside() -> bool:
    return _MARKER in os.environ and os.getpid() == 1


def enter() -> NoReturn:
    """Starts again as process 1 of new namespaces. If it or its caller ends, so do the daemons."""
    environment = {_MARKER: "1", "PATH": SYSTEM_PATH, "LC_ALL": "C.UTF-8"}
    trial = subprocess.run([*_UNSHARE, "true"], env=environment, capture_output=True, text=True)
    if trial.returncode:
        raise LabError(f"cannot make a sandbox ({trial.stderr.strip()}); replay needs a kernel, "
                       "and a container if any, that allow unprivileged user namespaces")
    command = ["setpriv", "--pdeathsig", "KILL", *_UNSHARE, sys.executable, "-BEs", *sys.argv]
    os.execvpe(command[0], command, environment)


def seal(prefix: Path, shared: Sequence[Path] = (), out: Path | None = None) -> None:
    """From here on the file system is memory, with the system's programs and Slurm read-only.

    `shared` is read-only too. Only what is written in `out` lasts.
    """
    _run("mount", "-t", "tmpfs", "lab", str(_NEW_ROOT))
    for folder in (RUN, Path("/etc"), Path("/tmp")):
        _inside(folder).mkdir(parents=True)
    for library in HOME.glob("*.so"):  # LD_PRELOAD cannot name a path with a space in it
        shutil.copy(library, _inside(RUN))
    for path in (*map(Path, _SYSTEM), prefix, *shared):
        if path.is_symlink():
            _inside(path).symlink_to(path.readlink())
        elif path.exists() and not _inside(path).exists():
            _share(path)
            _run("mount", "-o", "remount,bind,ro", str(_inside(path)))
    for name in ("/proc", *_DEVICES):
        _share(Path(name))
    if out:
        _share(out)
    os.chroot(_NEW_ROOT)
    os.chdir(out or RUN)


def furnish(case: Case) -> dict[str, int]:
    """Sets up the network and the names. Returns each user's id."""
    socket.sethostname(HOST)
    _run("ip", "link", "set", "lo", "up")
    # With 127.0.0.1 alone, the resolver concludes that the machine has no IPv4.
    _run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")

    uids = {"root": 0} | {user: uid for uid, user in enumerate(case.users(), _FIRST_UID)}
    groups = [f"{user}:x:{uid}:" for user, uid in uids.items() if user not in case.groups]
    groups += (
        f"{group}:x:{uids.get(group, gid)}:{','.join(members)}"
        for gid, (group, members) in enumerate(case.groups.items(), _FIRST_GID)
    )
    hosts = [HOST, "localhost", *plumbing.node_names(case)]
    _write("passwd", [f"{user}:x:{uid}:{uid}::/:/bin/sh" for user, uid in uids.items()])
    _write("group", groups)
    _write("hosts", [f"127.0.0.1 {host}" for host in hosts])
    _write("nsswitch.conf", ["passwd: files", "group: files", "hosts: files"])
    return uids


def _inside(path: Path) -> Path:
    return _NEW_ROOT / path.relative_to("/")


def _share(path: Path) -> None:
    target = _inside(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        target.mkdir(exist_ok=True)
    else:
        target.touch()
    _run("mount", "--rbind", str(path), str(target))


def _write(name: str, lines: list[str]) -> None:
    Path("/etc", name).write_text("\n".join(lines) + "\n")


def _run(*command: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"{' '.join(command)}: {done.stderr.strip()}")

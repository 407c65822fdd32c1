"""Says what to install, before anything starts."""

import importlib.util
import shutil
from pathlib import Path

from . import SYSTEM_PATH, LabError

_SLURM = {"sbin/slurmctld": "slurmctld", "sbin/slurmdbd": "slurmdbd", "bin/sbatch": "slurm-client"}
_TOOLS = {
    "mariadbd": "mariadb-server-core",
    "my_print_defaults": "mariadb-client-core",
    "ip": "iproute2",
    "mount": "mount",
    "unshare": "util-linux",
    "setpriv": "util-linux",
}


def check(prefix: Path) -> None:
    missing = {str(prefix / name): package for name, package in _SLURM.items()
               if not (prefix / name).exists()}
    elsewhere = ", or name Slurm's folder with --prefix" if missing else ""
    missing |= {name: package for name, package in _TOOLS.items()
                if not shutil.which(name, path=SYSTEM_PATH)}
    if not importlib.util.find_spec("yaml"):
        missing["PyYAML"] = "python3-yaml"
    if missing:
        packages = " ".join(dict.fromkeys(missing.values()))
        raise LabError(f"replay needs {', '.join(missing)}; run `sudo apt-get install "
                       f"--no-install-recommends {packages}`{elsewhere}")

"""Runs job traces on real Slurm daemons, under a virtual clock."""

from pathlib import Path

HOME = Path(__file__).resolve().parent.parent
"""The folder of the driver and its two C libraries."""

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class LabError(Exception):
    """A failure that is reported to the user without a traceback."""

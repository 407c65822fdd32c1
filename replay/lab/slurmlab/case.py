"""Reads a case folder."""

import glob
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import LabError

SCRIPTS = {"jobsubmitplugins": "job_submit.lua", "clifilterplugins": "cli_filter.lua"}
TOPOLOGIES = ("topology.conf", "topology.yaml")

_COMMANDS = ("sbatch", "srun", "salloc")
# The other verbs write files or run scripts.
_VERBS = {"add", "create", "modify", "update", "delete", "remove", "load"}
_NAME = re.compile(r"[^\s:,]+")
_USERS_IN_COMMAND = re.compile(r"\busers?(?: names?=|[ =])([\w.,@-]+)", re.I)
_USERS_IN_DUMP = re.compile(r"^User - '?([\w.@-]+)", re.M)

Line = list[tuple[str, str]]
"""The Key=Value pairs of one configuration line, as written."""


@dataclass(frozen=True)
class Job:
    name: str
    at: int
    user: str
    interactive: bool
    flags: list[str]
    runtime: int | None
    cancel: int | None


@dataclass(frozen=True)
class Files:
    """A case's folder, with the files that are given in place of its own."""

    folder: Path | None
    given: dict[str, str]

    def get(self, name: str) -> str | None:
        if name in self.given:
            return self.given[name]
        if self.folder and (self.folder / name).is_file():
            return (self.folder / name).read_text("utf-8-sig", errors="replace")
        return None

    def require(self, name: str) -> str:
        if (text := self.get(name)) is None:
            raise LabError(f"{self.folder} has no {name}")
        return text

    def included(self, pattern: str) -> list[str]:
        """Looks in the folder for ever shorter tails of the path that the site used."""
        parts = Path(pattern.lstrip("/")).parts
        for skip in range(len(parts) if self.folder else 0):
            if matches := sorted(glob.glob("/".join(parts[skip:]), root_dir=self.folder)):
                return matches
        if Path(pattern).is_absolute() and (matches := sorted(glob.glob(pattern))):
            return matches
        raise LabError(f"included file {pattern} is not in {self.folder}")


@dataclass(frozen=True)
class Case:
    verbatim: dict[str, str]
    """The files that Slurm gets as they are."""
    slurm_conf: list[Line]
    gres_conf: list[Line]
    sacctmgr: list[list[str]]
    scontrol: list[list[str]]
    groups: dict[str, list[str]]
    until: int
    jobs: list[Job]

    def setting(self, key: str, default: str = "") -> str:
        """The last value that slurm.conf gives to a cluster-wide key."""
        values = [line[0][1] for line in self.slurm_conf if line[0][0].lower() == key.lower()]
        return values[-1].strip('"') if values else default

    def users(self) -> list[str]:
        """Everyone named by the trace, by groups.txt or as a user in a command."""
        names = [job.user for job in self.jobs]
        names += (user for members in self.groups.values() for user in members)
        for words in self.sacctmgr + self.scontrol:
            names += ",".join(_USERS_IN_COMMAND.findall(" ".join(words))).split(",")
        for text in self.verbatim.values():
            names += _USERS_IN_DUMP.findall(text)
        return sorted(set(names) - {"", "root"})


def fields(line: Line) -> dict[str, str]:
    return {key.lower(): value.strip('"') for key, value in line}


def load(files: Files, lua: bool) -> Case:
    until, jobs = _trace(files.require("trace.yaml"))
    names = [*TOPOLOGIES, *(SCRIPTS.values() if lua else ())]
    verbatim = {name: text for name in names if (text := files.get(name)) is not None}
    sacctmgr = _commands(files, "sacctmgr.txt")
    for number, words in enumerate(sacctmgr):
        if words[0].lower() == "load":
            verbatim[f"dump{number}"] = files.require(words[-1].split("=")[-1])
            words[-1] = f"file=dump{number}"
    return Case(
        verbatim=verbatim,
        slurm_conf=_conf(files, "slurm.conf"),
        gres_conf=_conf(files, "gres.conf") if files.get("gres.conf") else [],
        sacctmgr=sacctmgr,
        scontrol=_commands(files, "scontrol.txt"),
        groups={words[0]: words[1:] for words in _lines(files, "groups.txt")},
        until=until,
        jobs=jobs,
    )


def _trace(text: str) -> tuple[int, list[Job]]:
    import yaml  # not before requirements.check has had its say

    try:
        trace = yaml.load(text, yaml.BaseLoader)  # all strings
        until, jobs = int(trace["until"]), [_job(entry) for entry in trace.get("jobs") or []]
    except KeyError as error:
        raise LabError(f"trace.yaml: {error} is missing") from error
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise LabError(f"trace.yaml: {error}") from error
    if len({job.name for job in jobs}) < len(jobs):
        raise LabError("trace.yaml: job names must differ")
    return until, jobs


def _job(entry: dict[str, Any]) -> Job:
    if unknown := set(entry) - {"name", "at", "user", "runtime", "cancel", *_COMMANDS}:
        raise ValueError(f"unknown job key {min(unknown)!r}")
    command, *others = [key for key in _COMMANDS if key in entry] or ["sbatch"]
    job = Job(
        name=str(entry["name"]),
        at=int(entry["at"]),
        user=str(entry["user"]),
        interactive=command != "sbatch",
        flags=shlex.split(entry.get(command) or ""),
        runtime=_optional(entry.get("runtime")),
        cancel=_optional(entry.get("cancel")),
    )
    if others:
        raise ValueError(f"job {job.name} has both {command} and {others[0]}")
    if not _NAME.fullmatch(job.user):
        raise ValueError(f"{job.user!r} cannot be a user's name")
    if job.at < 0 or (job.runtime or 0) < 0 or (job.cancel is not None and job.cancel < job.at):
        raise ValueError(f"job {job.name} has a negative time or is cancelled before it exists")
    return job


def _optional(seconds: str | None) -> int | None:
    return None if seconds is None or seconds in ("", "~", "null") else int(seconds)


def _lines(files: Files, name: str) -> list[list[str]]:
    lines = (files.get(name) or "").splitlines()
    try:
        return [words for line in lines if (words := shlex.split(line, comments=True))]
    except ValueError as error:
        raise LabError(f"{name}: {error}") from error


def _commands(files: Files, name: str) -> list[list[str]]:
    commands = _lines(files, name)
    for words in commands:
        if words[0].lower() not in _VERBS:
            raise LabError(f"{name}: replay does not run `{shlex.join(words)}`; "
                           f"keep only {', '.join(sorted(_VERBS))}")
    return commands


def _conf(files: Files, name: str, including: tuple[str, ...] = ()) -> list[Line]:
    """Parses a Slurm configuration file, with its Include lines replaced by their contents."""
    if name in including:
        raise LabError(f"{name} includes itself")
    text = re.sub(r"(?<!\\)#.*", "", files.require(name))
    lines: list[Line] = []
    for raw in re.sub(r"\\[ \t]*\n", "", text).splitlines():
        if include := re.match(r"\s*include\s+(\S+)", raw, re.I):
            for included in files.included(include[1].strip('"')):
                lines += _conf(files, included, (*including, name))
        elif pairs := re.findall(r'(\w+)\s*[-+*/]?=\s*("[^"]*"|\S*)', raw):
            lines.append(pairs)
        elif raw.strip():
            raise LabError(f"{name}: cannot read the line {raw.strip()!r}")
    return lines

"""Cuts a case on which the two schedulers disagree down to what matters."""

import re
import tempfile
from pathlib import Path

from .runs import Programs, RunFailed, recorded, write_case

Files = dict[str, str]

# What may go, in turn: jobs, settings, accounting changes, options, and flags.
_REMOVABLE = (
    ("trace.yaml", r"^  - .*\n"),
    ("slurm.conf", r"^(?!ClusterName|SlurmctldHost|NodeName|PartitionName|SelectType=|GresTypes"
                   r"|AccountingStorageT).+\n"),
    ("sacctmgr.txt", r"^modify .*\n"),
    ("slurm.conf", r"(?<=\w),[a-z_]{5,}(=\d+)?| (?!Nodes|Default=|Socket|Cores|Thread|RealM|Gres)"
                   r"\w+=\S+"),
    ("trace.yaml", r"cancel: \d+, |--(nice|begin|mem|qos|exclusive|no-requeue)[^ \"]* ?"),
)


class Shrinker:
    """Each attempt costs a real run, so it first ends the trace at the first disagreement."""

    def __init__(self, programs: Programs, case: Path, tolerance: int) -> None:
        self._programs = programs
        self._tolerance = tolerance
        self._phase = int(recorded(case)["phase"])
        names = ("slurm.conf", "gres.conf", "sacctmgr.txt", "trace.yaml", "observed.json")
        self.files = {name: (case / name).read_text() for name in names if (case / name).exists()}
        self._parting = self._first_parting(case)

    def shrink(self, jobs_only: bool) -> Files:
        if self._parting is None:
            raise RunFailed("the two schedulers agree on this case")
        self._end_early(self._parting)
        for name, pattern in _REMOVABLE[:1] if jobs_only else _REMOVABLE:
            self._remove(name, re.compile(pattern, re.M))
        self._end_early(self._parting)
        return self.files

    def _end_early(self, parting: int) -> None:
        def if_early(job: re.Match[str]) -> str:
            return job[0] if int(job[1]) <= parting else ""

        until = f"until: {parting + self._tolerance + 1}"
        trace = re.sub(r"^until: \d+", until, self.files["trace.yaml"], flags=re.M)
        if not self._keep("trace.yaml", re.sub(r"  - .*\bat: (\d+).*\n", if_early, trace)):
            self._keep("trace.yaml", trace)

    def _remove(self, name: str, pattern: re.Pattern[str]) -> None:
        """Tries the matches from the last to the first, four at a time and then singly."""
        for stride in (4, 1):
            spans = [match.span() for match in pattern.finditer(self.files.get(name, ""))]
            while spans:
                text = self.files[name]
                for start, end in reversed(spans[-stride:]):
                    text = text[:start] + text[end:]
                self._keep(name, text)
                del spans[-stride:]

    def _keep(self, name: str, text: str) -> bool:
        """Adopts the new text of a file if the schedulers still disagree."""
        files = {**self.files, name: text}
        del files["observed.json"]
        with tempfile.TemporaryDirectory() as folder:
            case = Path(folder)
            write_case(case, files)
            try:
                self._programs.record(case, self._phase)
                parting = self._first_parting(case)
            except RunFailed:
                return False
            if parting is not None:
                self.files = {**files, "observed.json": (case / "observed.json").read_text()}
                self._parting = parting
            return parting is not None

    def _first_parting(self, case: Path) -> int | None:
        pairs = self._programs.pairs(case)
        return min((p.parting() for p in pairs if not p.agrees(self._tolerance)), default=None)

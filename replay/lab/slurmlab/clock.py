"""The virtual clock: moves the time that the daemons see."""

import ctypes

from . import LabError
from .plumbing import RUN

ZERO = 1767571200
"""The trace's time zero: Monday 2026-01-05, 00:00 UTC."""

_SECOND = 10**9
_STUCK, _REACHED = -1, 0


class Clock:
    """All times are in seconds from the trace's zero."""

    def __init__(self, start: int, step: int) -> None:
        page = RUN / "clock"
        self.environment = {"LD_PRELOAD": str(RUN / "vclock.so"), "VCLOCK_FILE": str(page)}
        self._library = ctypes.CDLL(str(RUN / "conductor.so"))
        self._library.conductor_open.argtypes = [ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64]
        self._library.conductor_run.argtypes = [ctypes.c_int64, ctypes.c_int]
        self._library.conductor_now.restype = ctypes.c_int64
        if self._library.conductor_open(bytes(page), (ZERO + start) * _SECOND, step * _SECOND):
            raise LabError(f"cannot create {page}")

    @property
    def now(self) -> int:
        return int(self._library.conductor_now()) // _SECOND - ZERO

    def run(self, until: int, watched_fd: int = -1) -> bool:
        """Fires the timers due before `until`. False: stopped early for `watched_fd`."""
        return self._run((ZERO + until) * _SECOND, watched_fd)

    def settle(self, watched_fd: int = -1) -> bool:
        """Waits for the daemons to go idle, with the time standing still."""
        return self._run(0, watched_fd)

    def tick(self) -> None:
        """Lets ten microseconds pass: the main scheduler will not run twice at one instant."""
        self._library.conductor_skip(ctypes.c_int64(10_000))

    def _run(self, limit: int, watched_fd: int) -> bool:
        outcome = self._library.conductor_run(limit, watched_fd)
        if outcome == _STUCK:
            raise LabError(f"the daemons never went idle at time {self.now}")
        return bool(outcome == _REACHED)

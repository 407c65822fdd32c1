"""Stands in for every slurmd of the cluster."""

import socket
from contextlib import suppress

from . import wire
from .plumbing import CONTROLLER_PORT, NODE_PORT

_ROUTINE = range(1000, 2000)  # pings, health checks and the like: nothing about a job


class Nodes:
    def __init__(self, slurm_version: str) -> None:
        self._protocol = wire.Protocol(slurm_version)
        self._listener = socket.create_server(("127.0.0.1", NODE_PORT), backlog=4096)
        self._listener.setblocking(False)

    def fileno(self) -> int:
        """Readable when the controller is waiting for a node."""
        return self._listener.fileno()

    def answer(self) -> bool:
        """Agrees to every waiting request. True if one of them concerned a job."""
        about_a_job = False
        while True:
            try:
                connection, _ = self._listener.accept()
            except BlockingIOError:
                return about_a_job
            with connection, suppress(ConnectionError):
                if request := wire.receive(connection):
                    kind, reply = self._protocol.acknowledge(request)
                    about_a_job |= kind not in _ROUTINE
                    connection.sendall(reply)

    def register(self, node: wire.Hardware, now: int) -> None:
        _tell_controller(self._protocol.registration(node, now))

    def finish_script(self, job_id: int, node: str) -> None:
        _tell_controller(self._protocol.script_done(job_id, node))

    def finish_allocation(self, job_id: int) -> None:
        _tell_controller(self._protocol.allocation_done(job_id))

    def finish_epilog(self, job_id: int, node: str) -> None:
        _tell_controller(self._protocol.epilog_done(job_id, node))


def _tell_controller(message: bytes) -> None:
    with socket.create_connection(("127.0.0.1", CONTROLLER_PORT), timeout=60) as connection:
        connection.sendall(message)
        wire.receive(connection)

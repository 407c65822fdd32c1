"""The few Slurm messages that a compute node has to speak, for each supported release."""

import socket
import struct
from dataclasses import dataclass

from . import LabError, hostlist

_OLD, _NEW = 38 << 8, 45 << 8
_PROTOCOLS = {"22.05": _OLD, "26.05": _NEW}

_REGISTER, _SCRIPT_DONE, _EPILOG_DONE, _RETURN_CODE = 1002, 5018, 6012, 8001
_ALLOCATION_DONE = 5017
_AUTH_NONE = 100
_UNSET = 0xFFFFFFFE
_GRES_MAGIC = 0x438A34D4
_UPTIME = 86400


@dataclass(frozen=True)
class Gres:
    name: str
    type: str | None
    count: int
    flags: int
    cores: str | None = None
    links: str | None = None


@dataclass(frozen=True)
class Hardware:
    name: str
    cpus: int
    boards: int
    sockets: int
    cores: int
    threads: int
    memory: int
    disk: int
    gres: list[Gres]


def _pack(layout: str, *values: int) -> bytes:
    return struct.pack(">" + layout, *values)


def _text(*values: str | None) -> bytes:
    encoded = (b"" if value is None else value.encode() + b"\0" for value in values)
    return b"".join(_pack("I", len(data)) + data for data in encoded)


def receive(connection: socket.socket) -> bytes:
    """One message, or nothing if the peer closed the connection."""
    with connection.makefile("rb") as stream:
        return stream.read(int.from_bytes(stream.read(4), "big"))


class Protocol:
    def __init__(self, slurm_version: str) -> None:
        if slurm_version[:5] not in _PROTOCOLS:
            raise LabError(f"Slurm {slurm_version} is not supported, only {', '.join(_PROTOCOLS)}")
        self._slurm_version = slurm_version
        self._version = _PROTOCOLS[slurm_version[:5]]
        self._new = self._version == _NEW

    def registration(self, node: Hardware, now: int) -> bytes:
        body = _pack("qqI", now, now, 0)
        if self._new:
            body += _text(None, None, None, node.name, None, None, node.name, "x86_64", None)
            body += _pack("Q", 0) + _text("Linux", None)
        else:
            body += _text(None, None, node.name, node.name, "x86_64", None, "Linux")
        body += _pack("5H", node.cpus, node.boards, node.sockets, node.cores, node.threads)
        # Memory, disk, uptime, configuration hash, load, free memory, running steps, flags.
        body += _pack("QIIIIQIH", node.memory, node.disk, _UPTIME, _UNSET, 0, node.memory, 0, 0)
        gres = self._gres(node)
        body += _pack("II", len(gres), len(gres)) + gres
        body += bytes(48 if self._new else 40)  # energy readings
        body += _text(self._slurm_version) + b"\0" + _text(None, None)
        return self._message(_REGISTER, body)

    def script_done(self, job_id: int, node: str) -> bytes:
        no_usage, success, root = b"\0", bytes(8), bytes(4)
        job = self._job(job_id)
        outcome = success + job if self._new else job + success
        return self._message(_SCRIPT_DONE, no_usage + outcome + root + _text(node))

    def allocation_done(self, job_id: int) -> bytes:
        return self._message(_ALLOCATION_DONE, self._job(job_id) + bytes(4))

    def epilog_done(self, job_id: int, node: str) -> bytes:
        return self._message(_EPILOG_DONE, self._job(job_id) + bytes(4) + _text(node))

    def acknowledge(self, request: bytes) -> tuple[int, bytes]:
        """A request's type, and "success" from its node and all it was to be forwarded to."""
        kind, forwards = struct.unpack_from(">H4xH", request, 4)
        others: list[str] = []
        if forwards:
            (size,) = struct.unpack_from(">I", request, 12)
            others = hostlist.expand(request[16:15 + size].decode())
        answers = [_pack("IH", 0, _RETURN_CODE) + _text(name) + bytes(4) for name in others]
        return kind, self._message(_RETURN_CODE, bytes(4), answers)

    def _job(self, job_id: int) -> bytes:
        return _pack("QIII", 0, job_id, _UNSET, _UNSET) if self._new else _pack("I", job_id)

    def _gres(self, node: Hardware) -> bytes:
        data = _pack("HH", self._version, len(node.gres))
        for gres in node.gres:
            plugin = sum(byte << (8 * i % 32) for i, byte in enumerate(gres.name.encode())) % 2**32
            data += _pack("IQIII", _GRES_MAGIC, gres.count, node.cpus, gres.flags, plugin)
            data += _text(gres.cores, gres.links, gres.name, gres.type, None)
        return data

    def _message(self, kind: int, body: bytes, answers: list[bytes] | None = None) -> bytes:
        answers = answers or []
        header = _pack("HHHIHH", self._version, 0, kind, len(body), 0, len(answers))
        no_origin = bytes(2)
        credential = _pack("III", _AUTH_NONE, 0, 0) + _text("localhost")
        data = header + b"".join(answers) + no_origin + credential + body
        return _pack("I", len(data)) + data

"""libibumad as a program sees it, with datagrams packed by hand and not by the product's codec."""
import ctypes
import errno
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from support import IBWEAVE

LIBRARY = Path(IBWEAVE).parent / "lib/ibweave/libibumad.so.3"

GET, SET, SEND, GET_RESPONSE = 0x01, 0x02, 0x03, 0x81
DIRECTED, SA, VENDOR, VENDOR_RMPP = 0x81, 0x03, 0x09, 0x32
OUI = 0x001405
USER_RMPP = 1
HEADER = struct.Struct("=5I12s24xH6x")


def mad(mgmt_class, method, tid, rest=b"", attribute=0x10, modifier=0, size=256):
    version = 2 if mgmt_class == SA else 1
    header = struct.pack(">4B4xQH2xI", 1, mgmt_class, version, method, tid, attribute, modifier)
    return (header + rest).ljust(size, b"\0")


def smp(method, tid, attribute, route=(), data=b"", modifier=0):
    rest = bytes(8) + b"\xff" * 4 + bytes(28) + data.ljust(64, b"\0") + bytes([0, *route])
    packed = bytearray(mad(DIRECTED, method, tid, rest, attribute, modifier))
    packed[7] = len(route)
    return bytes(packed)


def rmpp(method, tid, data=b"", kind=1, flags=1, segment=0, length=0):
    """A message, segment or acknowledgement of the class VENDOR_RMPP, whose data starts at 40."""
    rest = struct.pack(">3Bx3I", 1, kind, flags, segment, length, OUI) + data
    return mad(VENDOR_RMPP, method, tid, rest, size=0)


@dataclass
class Received:
    agent: int
    status: int
    lid: int
    pkey_index: int
    mad: bytes

    def number(self, offset, size):
        return int.from_bytes(self.mad[offset:offset + size], "big")

    @property
    def tid(self):
        return self.number(8, 8)


class Port:
    """An open umad device. A call that fails raises OSError with the library's errno."""

    def __init__(self, fabric, host):
        self.library = ctypes.CDLL(LIBRARY, use_errno=True)
        self.seat = {"IBWEAVE_SIM": str(fabric.folder), "SIM_HOST": host}
        with mock.patch.dict(os.environ, self.seat):
            self.fd = self.call("umad_open_port", None, 0)

    def call(self, function, *arguments):
        result = getattr(self.library, function)(*arguments)
        if result < 0:
            raise OSError(ctypes.get_errno(), f"{function} returned {result}")
        return result

    def close(self):
        self.library.umad_close_port(self.fd)
        self.fd = -1

    def issm_path(self):
        path = ctypes.create_string_buffer(256)
        with mock.patch.dict(os.environ, self.seat):
            self.call("umad_get_issm_path", None, 0, path, len(path))
        return path.value

    def register(self, mgmt_class, *methods, rmpp_version=0, flags=0, oui=OUI):
        mask = sum(1 << method for method in methods)
        wanted = ctypes.create_string_buffer(struct.pack(
            "BBIQQIB3x", mgmt_class, 2 if mgmt_class == SA else 1, flags, mask, 0, oui,
            rmpp_version))
        agent = ctypes.c_uint32()
        if failure := self.library.umad_register2(self.fd, wanted, ctypes.byref(agent)):
            raise OSError(failure, "umad_register2")
        return agent.value

    def send(self, agent, data, lid=0xffff, timeout_ms=0, retries=0, pkey_index=0):
        address = struct.pack(">IIH2x", data[1] != DIRECTED, 0x80010000, lid)
        buffer = ctypes.create_string_buffer(HEADER.pack(0, 0, 0, 0, 0, address, pkey_index) + data)
        self.call("umad_send", self.fd, agent, buffer, len(data), timeout_ms, retries)

    def receive(self, room=256, timeout_ms=10000):
        """After a failure, `length` is what the library left there."""
        buffer = ctypes.create_string_buffer(HEADER.size + room)
        length = ctypes.c_int(room)
        try:
            self.call("umad_recv", self.fd, buffer, ctypes.byref(length), timeout_ms)
        finally:
            self.length = length.value
        agent, status, _, _, _, address, pkey_index = HEADER.unpack_from(buffer)
        return Received(agent, status, int.from_bytes(address[8:10], "big"), pkey_index,
                        buffer.raw[HEADER.size:HEADER.size + length.value])

    def settle(self):
        """Returns once the simulator has dealt with all that was sent."""
        self.call("umad_unregister", self.fd, self.register(VENDOR))

    def has_mail(self):
        self.settle()
        return self.library.umad_poll(self.fd, 0) != -errno.ETIMEDOUT

    def ask(self, request):
        """The data of the reply to a directed SMP."""
        agent = self.register(DIRECTED)
        self.send(agent, request, timeout_ms=1000)
        reply = self.receive()
        self.call("umad_unregister", self.fd, agent)
        assert (reply.status, reply.number(4, 2)) == (0, 0x8000), reply
        return reply.mad[64:128]

    @property
    def lid(self):
        return int.from_bytes(self.ask(smp(GET, 1, 0x15))[16:18], "big")

"""The replacement libibumad and the kernel's MAD layer behind it."""
import ctypes
import errno
import mmap
import os
import random
import re
import select
import signal
import socket
import struct
import unittest
from pathlib import Path

from simulation import current_rdma_core, simulation
from support import run, wait_for
from umad import (DIRECTED, GET, GET_RESPONSE, LIBRARY, SA, SEND, SET, USER_RMPP, VENDOR,
                  VENDOR_RMPP, Port, mad, rmpp, smp)

NODE_DESCRIPTION, PORT_INFO, PKEY_TABLE = 0x10, 0x15, 0x16
DATA, ACK = 1, 2
ACTIVE, FIRST, LAST = 1, 2, 4
SEGMENT = 216


class OnFabric(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.fabric = cls.enterClassContext(simulation("fattree2:20", "--seed", 1))
        cls.fabric.ibweave("sm", "--once")

    def setUp(self):
        self.near, self.far = self.open("node00001"), self.open("node00150")
        self.near_lid, self.far_lid = self.near.lid, self.far.lid

    def open(self, host):
        port = Port(self.fabric, host)
        self.addCleanup(port.close)
        return port

    def assert_fails(self, cause, call, *arguments, **options):
        with self.assertRaises(OSError) as caught:
            call(*arguments, **options)
        self.assertEqual(errno.errorcode[caught.exception.errno], errno.errorcode[cause])


class Datagrams(OnFabric):
    def test_the_descriptor_is_readable_just_while_a_datagram_waits(self):
        with select.epoll() as epoll:
            epoll.register(self.near.fd, select.EPOLLIN)
            agent = self.near.register(DIRECTED)
            self.assertEqual(epoll.poll(0), [])
            for tid in 1, 2:
                self.near.send(agent, smp(GET, tid, NODE_DESCRIPTION, [1]), timeout_ms=1000)
            self.near.settle()
            for _ in 1, 2:
                self.assertEqual(epoll.poll(0), [(self.near.fd, select.EPOLLIN)])
                self.assertEqual(self.near.receive().mad[64:71], b"leaf00\0")
            self.assertEqual(select.select([self.near.fd], [], [], 0)[0], [])
        self.assert_fails(errno.EAGAIN, self.near.receive, timeout_ms=0)
        self.assert_fails(errno.ETIMEDOUT, self.near.receive, timeout_ms=1)

    def test_a_method_has_one_owner_on_each_port(self):
        rival = self.open("node00001")
        self.near.register(SA, GET, SET)
        self.assert_fails(errno.EINVAL, rival.register, SA, SET)
        rival.register(SA, SEND)
        rival.register(SA)
        self.far.register(SA, SET)
        self.near.register(VENDOR_RMPP, GET, oui=1)
        rival.register(VENDOR_RMPP, GET, oui=2)
        self.near.close()
        rival.register(SA, SET)

    def test_registration_has_the_kernels_limits(self):
        self.assert_fails(errno.EINVAL, self.near.register, 0x50)
        self.assert_fails(errno.EINVAL, self.near.register, VENDOR, rmpp_version=1)
        self.assertEqual([self.near.register(VENDOR) for _ in range(32)], list(range(32)))
        self.assert_fails(errno.ENOMEM, self.near.register, VENDOR)

    def test_a_reply_needs_the_tagged_tid_and_is_delivered_once(self):
        asker, server = self.near.register(VENDOR), self.far.register(VENDOR, GET)
        self.near.send(asker, mad(VENDOR, GET, 0x1111111122222222), self.far_lid, 5000)
        request = self.far.receive()
        self.assertEqual((request.lid, request.tid & 0xffffffff), (self.near_lid, 0x22222222))
        self.assertNotEqual(request.tid >> 32, 0x11111111)
        for tid in 0x1111111122222222, request.tid + 1, request.tid, request.tid:
            self.far.send(server, mad(VENDOR, GET_RESPONSE, tid), request.lid)
        self.far.settle()
        self.assertEqual(self.near.receive().tid, request.tid)
        self.assertFalse(self.near.has_mail())

    def test_silence_brings_retries_and_then_a_record_of_24_bytes(self):
        asker, server = self.near.register(VENDOR), self.far.register(VENDOR, GET)
        self.near.send(asker, mad(VENDOR, GET, 7), self.far_lid, timeout_ms=5, retries=2)
        record = self.near.receive()
        self.assertEqual((record.status, record.lid), (errno.ETIMEDOUT, self.far_lid))
        self.assertEqual(record.mad, mad(VENDOR, GET, record.tid, size=24))
        self.assertEqual([self.far.receive().tid for _ in range(3)], [record.tid] * 3)
        self.far.send(server, mad(VENDOR, GET_RESPONSE, record.tid), self.near_lid)
        self.assertFalse(self.far.has_mail())
        self.assertFalse(self.near.has_mail())

    def test_the_kernel_refuses_a_pending_tid_and_a_route_out_of_another_port(self):
        asker = self.near.register(VENDOR)
        self.far.register(VENDOR, GET)
        self.near.send(asker, mad(VENDOR, GET, 7), self.far_lid, 5000)
        self.assert_fails(errno.EINVAL, self.near.send, asker, mad(VENDOR, GET, 7), 1, 5000)
        self.assert_fails(errno.EINVAL, self.near.send, asker, mad(VENDOR, GET, 8, size=257), 1)
        self.assert_fails(errno.EINVAL, self.near.ask, smp(GET, 9, NODE_DESCRIPTION, [2]))

    def test_a_get_that_nobody_claims_is_refused_at_once(self):
        self.near.send(self.near.register(SA), mad(SA, GET, 1), self.far_lid, 5000)
        reply = self.near.receive()
        self.assertEqual((reply.status, reply.mad[3], reply.number(4, 2)), (0, GET_RESPONSE, 0xc))

    def test_a_pkey_index_means_the_local_table(self):
        sender, receiver = self.open("node00002"), self.open("node00003")
        sender.ask(smp(SET, 1, PKEY_TABLE, data=struct.pack(">3H", 0xffff, 0x8005, 0x8006)))
        receiver.ask(smp(SET, 1, PKEY_TABLE, data=struct.pack(">4H", 0xffff, 0, 0, 0x0005)))
        lid, agent = receiver.lid, sender.register(VENDOR)
        receiver.register(VENDOR, SEND)
        for index in 2, 1:
            sender.send(agent, mad(VENDOR, SEND, index), lid, pkey_index=index)
        arrived = receiver.receive()
        self.assertEqual((arrived.tid & 0xff, arrived.pkey_index), (1, 3))
        self.assertEqual(receiver.ask(smp(GET, 1, PORT_INFO))[46:48], b"\0\1")

    def test_issm_is_exclusive_and_shows_in_the_capability_mask(self):
        def open_issm():
            return os.open(self.near.issm_path(), os.O_RDWR | os.O_NONBLOCK)

        def is_sm():
            return bool(self.near.ask(smp(GET, 1, PORT_INFO))[23] & 2)

        for _ in range(2):
            self.assertFalse(is_sm())
            held = open_issm()
            self.assertTrue(is_sm())
            self.assert_fails(errno.EAGAIN, open_issm)
            os.close(held)


class Segments(OnFabric):
    def carry(self, sizes, **options):
        sender = self.near.register(VENDOR_RMPP, rmpp_version=1)
        self.far.register(VENDOR_RMPP, SEND, rmpp_version=1)
        for tid, size in enumerate(sizes):
            data = random.Random(size).randbytes(size)
            self.near.send(sender, rmpp(SEND, tid, data), self.far_lid, **options)
            self.assertTrue(self.far.receive(room=256 + size).mad[40:] == data, size)

    def test_a_message_of_any_size_arrives_whole(self):
        edges = [count * SEGMENT + off for count in (1, 2, 65, 129) for off in (-1, 0, 1)]
        self.carry([0, 1, *edges, *random.Random(1).sample(range(50000), 30), 3_000_000])

    def test_lost_repeated_and_late_segments_are_mended(self):
        for fault in "loss", "duplicate", "delay":
            self.fabric.ibweave("fault", fault, 1)
            self.addCleanup(self.fabric.ibweave, "fault", fault, 0)
        self.carry([40000, 20000], timeout_ms=5, retries=1000)

    def test_a_message_that_does_not_fit_stays_first_in_line(self):
        sender = self.near.register(VENDOR_RMPP, rmpp_version=1)
        self.far.register(VENDOR_RMPP, SEND, rmpp_version=1)
        for tid, size in (1, 1000), (2, 1):
            self.near.send(sender, rmpp(SEND, tid, bytes(size)), self.far_lid)
        self.assert_fails(errno.ENOSPC, self.far.receive)
        self.assertEqual(self.far.length, 1040)
        self.assertEqual([len(self.far.receive(1040).mad) for _ in range(2)], [1040, 41])

    def test_a_program_may_acknowledge_segments_itself(self):
        data = random.Random(2).randbytes(2 * SEGMENT + 16)
        receiver = self.far.register(VENDOR_RMPP, SEND, rmpp_version=1, flags=USER_RMPP)
        self.near.send(self.near.register(VENDOR_RMPP, rmpp_version=1), rmpp(SEND, 1, data),
                       self.far_lid)
        segments = [self.far.receive()]
        self.assertFalse(self.far.has_mail())
        self.far.send(receiver, rmpp(SEND | 0x80, segments[0].tid, kind=ACK, segment=1, length=9),
                      self.near_lid)
        segments += [self.far.receive(), self.far.receive()]
        self.assertEqual([(each.mad[26] & 7, each.number(28, 4), each.number(32, 4))
                          for each in segments],
                         [(ACTIVE | FIRST, 1, 460), (ACTIVE, 2, 0), (ACTIVE | LAST, 3, 20)])
        self.assertEqual(b"".join(each.mad[40:] for each in segments)[:len(data)], data)

    def test_a_program_may_make_segments_itself(self):
        sender = self.near.register(VENDOR_RMPP)
        self.far.register(VENDOR_RMPP, SEND, rmpp_version=1)
        for number, flags, length, data in ((1, FIRST, 227, b"a" * SEGMENT), (2, LAST, 7, b"end")):
            self.near.send(sender, rmpp(SEND, 1, data, DATA, ACTIVE | flags, number, length),
                           self.far_lid)
            answer = self.near.receive()
            self.assertEqual((answer.mad[25], answer.number(28, 4), answer.number(32, 4)),
                             (ACK, number, 65))
        self.assertEqual(self.far.receive(1000).mad[40:], b"a" * SEGMENT + b"end")


class Neighbours(OnFabric):
    """Whatever one client does, the others are served."""
    OPEN = struct.pack("=3I", 1, 3, 1).ljust(48, b"\0")

    def tearDown(self):
        self.assertEqual((self.near.lid, self.far.lid), (self.near_lid, self.far_lid))

    def connect(self):
        connection = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        connection.settimeout(10)
        connection.connect(str(self.fabric.folder / "socket"))
        return connection

    def fork(self, work):
        if (child := os.fork()) == 0:
            try:
                work()
                os._exit(0)
            finally:
                os._exit(1)
        return child

    def resident_mib(self):
        status = Path(f"/proc/{self.fabric.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024

    def test_200_programs_are_served_at_once(self):
        def work(host):
            port = Port(self.fabric, host)
            os.write(opened, b".")
            os.close(release)
            os.read(wait, 1)
            for tid in range(20):
                assert port.ask(smp(GET, tid, NODE_DESCRIPTION, [1])).startswith(b"leaf")
            assert port.ask(smp(GET, 1, NODE_DESCRIPTION)).startswith(host.encode())

        (count, opened), (wait, release) = os.pipe(), os.pipe()
        children = [self.fork(lambda: work(f"node{number:05}")) for number in range(200)]
        os.close(opened)
        for _ in children:
            self.assertTrue(select.select([count], [], [], 30)[0] and os.read(count, 1))
        for fd in release, wait, count:
            os.close(fd)
        self.assertEqual([os.waitpid(child, 0)[1] for child in children], [0] * 200)

    def test_rubbish_in_calls(self):
        draw = random.Random(3)
        for _ in range(300):
            start = struct.pack("=3I", 1, draw.randrange(12), draw.randrange(3))
            rubbish = draw.randbytes(draw.choice([1, 40, 300, 5000]))
            with self.connect() as connection:
                connection.send(draw.choice([start, b""]) + rubbish)
                self.assertNotEqual(connection.recv(4), bytes(4))

    def test_rubbish_in_shared_memory(self):
        for seed in range(20):
            connection = self.connect()
            connection.send(self.OPEN)
            memory, _, kick = descriptors = socket.recv_fds(connection, 100, 3)[1]
            with mmap.mmap(memory, 0) as shared:
                shared.write(random.Random(seed).randbytes(len(shared)))
            os.eventfd_write(kick, 1)
            self.assertEqual(connection.recv(100), b"")
            for fd in descriptors:
                os.close(fd)

    def test_rubbish_in_datagrams(self):
        draw = random.Random(4)
        noisy, victim = self.open("node00198"), self.open("node00199")
        lid = victim.lid
        victim.register(VENDOR_RMPP, GET, SEND, rmpp_version=1)
        agents = [noisy.register(VENDOR_RMPP, rmpp_version=version) for version in (0, 1)]
        for _ in range(5000):
            data = bytearray(rmpp(draw.choice([GET, SEND, GET_RESPONSE]), draw.randrange(4),
                                  bytes(draw.choice([0, SEGMENT, 900])), draw.randrange(5),
                                  draw.randrange(8), draw.randrange(4), draw.randrange(300)))
            data[draw.randrange(40)] = draw.randrange(256)
            try:
                noisy.send(draw.choice(agents), bytes(data), lid, draw.randrange(2))
            except OSError as refusal:
                self.assertEqual(refusal.errno, errno.EINVAL)
        noisy.settle()

    def test_a_client_that_stops_reading_has_a_bounded_queue(self):
        deaf = self.open("node00197")
        lid, agent = deaf.lid, self.near.register(VENDOR)
        deaf.register(VENDOR, SEND)
        message = ctypes.create_string_buffer(
            struct.pack(">20xI4xH34x", 1, lid) + mad(VENDOR, SEND, 0))

        def flood(count):
            for tid in range(count):
                struct.pack_into(">I", message, 76, tid)
                self.near.library.umad_send(self.near.fd, agent, message, 256, 0, 0)
            self.near.settle()
            return self.resident_mib()

        full = flood(201000)
        self.assertLess(flood(50000) - full, 4)
        self.assertEqual(deaf.receive().tid & 0xffffffff, 0)

    def test_a_client_that_is_killed_halfway_through_a_transfer(self):
        def work():
            port = Port(self.fabric, "node00196")
            port.send(port.register(VENDOR_RMPP, GET, rmpp_version=1),
                      rmpp(SEND, 1, bytes(100000)), self.far_lid)
            signal.pause()

        def inherit_its_method():
            try:
                return heir.register(VENDOR_RMPP, GET) >= 0
            except OSError:
                return False

        heir = self.open("node00196")
        receiver = self.far.register(VENDOR_RMPP, SEND)
        child = self.fork(work)
        first = self.far.receive()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        wait_for(inherit_its_method, "its agent to go")
        self.far.send(receiver, rmpp(SEND | 0x80, first.tid, kind=ACK, segment=1, length=9),
                      first.lid)
        self.assertFalse(self.far.has_mail())
        self.assertFalse(heir.has_mail())


class Symbols(unittest.TestCase):
    def assert_stands_in_for(self, real):
        def symbols(library):
            listing = run("nm", "-D", "--defined-only", library).stdout
            return set(re.findall(r"umad_\w+@@IBUMAD_[\d.]+", listing))

        self.assertGreater(len(symbols(real)), 35)
        self.assertEqual(symbols(real) - symbols(LIBRARY), set())

    def test_debians(self):
        self.assert_stands_in_for(run("cc", "-print-file-name=libibumad.so.3").stdout.strip())

    def test_a_current_releases(self):
        self.assert_stands_in_for(current_rdma_core() / "lib/libibumad.so.3")


if __name__ == "__main__":
    unittest.main()

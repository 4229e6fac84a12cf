"""Packets and capture files, packed by hand and not by the product's codec."""
import json
import socket
import struct
import zlib

from support import ibweave

ETHERNET, COOKED, ERF, BARE, COOKED2 = 1, 113, 197, 247, 276
UD_SEND = 0x64
START = 1_700_000_000 * 10**9


def vcrc(data):
    crc = 0xffff
    for byte in data:
        crc = crc >> 8 ^ VCRC_TABLE[(crc ^ byte) & 0xff]
    return struct.pack("<H", crc ^ 0xffff)


def vcrc_entry(value):
    for _ in range(8):
        value = value >> 1 ^ (0xd008 if value & 1 else 0)
    return value


VCRC_TABLE = [vcrc_entry(byte) for byte in range(256)]


def icrc(data, ones):
    """`ones` has the bits to set first, by offset."""
    masked = bytearray(data)
    for offset, bits in ones.items():
        masked[offset] |= bits
    return struct.pack("<I", zlib.crc32(masked))


def transport(opcode, rest=b"", qp=5, psn=0):
    pad = -len(rest) % 4
    return struct.pack(">BBHII", opcode, pad << 4, 0xffff, qp, psn) + rest + bytes(pad)


def datagram(mad, qp=1):
    return transport(UD_SEND, struct.pack(">II", 0x80010000 if qp else 0, qp) + mad, qp)


def ip6(source, destination, length, next_header):
    return (struct.pack(">IHBB", 0x61234567, length, next_header, 64)
            + b"".join(socket.inet_pton(socket.AF_INET6, end) for end in (source, destination)))


IP6_ONES = {8: 0x0f, 9: 0xff, 10: 0xff, 11: 0xff, 15: 0xff}


def routable(body, source="fe80::1", destination="fe80::2"):
    """From the GRH through the ICRC."""
    packet = ip6(source, destination, len(body) + 4, 0x1b) + body
    return packet + icrc(b"\xff" * 8 + packet, IP6_ONES | {52: 0xff})


def link(body, slid=2, dlid=3, has_grh=False):
    length = 8 + 40 * has_grh + len(body) + 4
    lrh = struct.pack(">BBHHH", 0x30, 2 + has_grh, dlid, length // 4, slid)
    packet = lrh + (routable(body) if has_grh else body + icrc(lrh + body, {0: 0xf0, 12: 0xff}))
    return packet + vcrc(packet)


def udp(body, port):
    return struct.pack(">4H", 50000, port, 8 + len(body) + 4, 0x1234) + body


def roce4(body, port=4791, options=b""):
    size = 20 + len(options)
    packet = (struct.pack(">BBHHHBBH", 0x40 + size // 4, 0x6a, size + 8 + len(body) + 4, 7, 0x4000,
                          64, 17, 0xabcd)
              + bytes([192, 0, 2, 1, 192, 0, 2, 2]) + options + udp(body, port))
    variant = (1, 8, 10, 11, size + 6, size + 7, size + 12)
    return packet + icrc(b"\xff" * 8 + packet, {8 + offset: 0xff for offset in variant})


def roce6(body):
    packet = ip6("2001:db8::1", "2001:db8::2", 8 + len(body) + 4, 17) + udp(body, 4791)
    return packet + icrc(b"\xff" * 8 + packet, IP6_ONES | {54: 0xff, 55: 0xff, 60: 0xff})


def framed(link_type, ether_type, packet, vlans=()):
    types = [0x88a8, 0x8100][2 - len(vlans):] + [ether_type]
    first = struct.pack(">H", types[0])
    tags = b"".join(struct.pack(">HH", vlan, following)
                    for vlan, following in zip(vlans, types[1:]))
    header = {ETHERNET: bytes(range(12)) + first, COOKED: b"\0\0\0\1\0\6" + bytes(8) + first,
              COOKED2: first + b"\0\0\0\0\0\2\0\1\0\6" + bytes(8)}[link_type]
    return header + tags + packet


def erf(packet, lost=0, extensions=b"", kind=21):
    return (struct.pack(">8xBBHHH", kind | 0x80 * bool(extensions), 4,
                        16 + len(extensions) + len(packet), lost, len(packet))
            + extensions + packet)


def pcap(frames, link_type=BARE, order="<", step=1000, snap=65535):
    """The frames are `step` nanoseconds apart."""
    return struct.pack(order + "IHH8xII", 0xa1b23c4d, 2, 4, snap, link_type) + b"".join(
        struct.pack(order + "4I", *divmod(START + i * step, 10**9), len(frame[:snap]), len(frame))
        + frame[:snap] for i, frame in enumerate(frames))


def pcapng(frames, link_type=BARE):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)
    return (block(0x0a0d0d0a, struct.pack("<IHHq", 0x1a2b3c4d, 1, 0, -1))
            + block(1, struct.pack("<HxxI", link_type, 65535))
            + b"".join(block(6, struct.pack("<5I", 0, *divmod(START // 1000 + i, 1 << 32),
                                            len(frame), len(frame)) + frame)
                       for i, frame in enumerate(frames)))


def frames_of(data):
    """Of a pcap file in this machine's byte order, which must be whole."""
    frames, at = [], 24
    while at < len(data):
        length, = struct.unpack_from("=I", data, at + 8)
        frames.append(data[at + 16:at + 16 + length])
        at += 16 + length
    assert at == len(data)
    return frames


def decoded(path, *words, **options):
    lines = ibweave("decode", path, "--json", *words, **options).stdout.splitlines()
    return [json.loads(line) for line in lines]

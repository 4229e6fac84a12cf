"""`ibweave decode` on packets that are packed by hand."""
import gzip
import json
import random
import signal
import struct
import subprocess
import unittest

from packets import (COOKED, COOKED2, ERF, ETHERNET, datagram, decoded, erf, framed, link,
                     pcap, pcapng, roce4, roce6, routable, transport)
from support import IBWEAVE, TestCase, ibweave, ibweave_json
from umad import GET, GET_RESPONSE, SA, SEND, SET, mad, smp

GET_TABLE, TABLE_RESPONSE, TRAP = 0x12, 0x92, 0x05
NOTICE, NODE_DESCRIPTION, NODE_INFO, PORT_INFO = 0x02, 0x10, 0x11, 0x15
NODE_RECORD, LINK_RECORD, MEMBER_RECORD = 0x11, 0x20, 0x38
CM = 0x07
WRITE = transport(0x0a, struct.pack(">QII", 0x1000, 0x77, 5) + b"hello", psn=9)


def with_status(packed, status):
    return packed[:4] + struct.pack(">H", status) + packed[6:]


def directed(method, tid, attribute, route=(1,), data=b"", status=0):
    packed = smp(method, tid, attribute, route, data)
    packed = with_status(packed, status | 0x8000 * (method == GET_RESPONSE))
    return link(datagram(packed, qp=0), 0xffff, 0xffff)


def sa(method, tid, attribute, data=b"", mask=0, rmpp=bytes(12), stride=0, status=0, host=2):
    packed = mad(SA, method, tid, rmpp + struct.pack(">8xHxxQ", stride // 8, mask) + data,
                 attribute)
    return link(datagram(with_status(packed, status)), *((1, host) if method & 0x80 else (host, 1)))


def segments(attribute, records, tid=1, host=2):
    data = b"".join(records)
    count = max(1, -(-len(data) // 200))
    pad = 200 * count - len(data)
    return [sa(TABLE_RESPONSE, tid, attribute, data[200 * n - 200:200 * n], host=host,
               stride=len(records[0]) if records else 0,
               rmpp=struct.pack(">3BxII", 1, 1, 1 | 2 * (n == 1) | 4 * (n == count), n,
                                220 - pad if n == count else (220 * count - pad) * (n == 1)))
            for n in range(1, count + 1)]


def node_info(guid):
    return struct.pack(">4B8xQ20x", 1, 1, 1, 1, guid)


def node_record(lid):
    return struct.pack(">Hxx40s64s4x", lid, node_info(0x100 + lid), b"host%d" % lid)


class DecodeCase(TestCase):
    def file(self, frames, *how, **options):
        return self.write("packets.pcap", pcap(frames, *how, **options))

    def lines(self, frames, *words, **options):
        """Without their numbers and times."""
        text = ibweave("decode", self.file(frames), *words, **options).stdout
        return [line.split(" ", 2)[2] for line in text.splitlines()]


class Carriers(DecodeCase):
    def test_every_file_format_gives_the_same_packet(self):
        frame = link(WRITE)
        files = [pcap([frame]), pcap([frame], order=">"), pcapng([frame]), pcap([erf(frame)], ERF),
                 pcapng([erf(frame)], ERF), pcap([erf(frame) + bytes(6)], ERF),
                 pcap([erf(frame, extensions=b"\x81" + bytes(7) + b"\x01" + bytes(7))], ERF)]
        expected, = decoded(self.write("first", files[0]), env={"TZ": "UTC"})
        self.assertEqual(
            [expected[key] for key in ("time", "from", "to", "icrc", "vcrc", "payload_length")],
            ["2023-11-14T22:13:20.000000000+0000", "2", "3", "good", "good", 5])
        self.assertEqual(expected["reth"], {"address": "0x0000000000001000", "r_key": "0x00000077",
                                            "dma_length": 5})
        for data in files:
            with self.write("other", data).open() as stream:
                self.assertEqual(decoded("-", stdin=stream, env={"TZ": "UTC"}), [expected])

    def test_roce_on_every_link_among_other_traffic(self):
        kinds = [(0x8915, routable(WRITE), "fe80::1"), (0x0800, roce4(WRITE), "192.0.2.1"),
                 (0x0800, roce4(WRITE, options=b"\1" * 40), "192.0.2.1"),
                 (0x86dd, roce6(WRITE), "2001:db8::1")]
        for link_type in (ETHERNET, COOKED, COOKED2):
            for vlans in ((), (7,), (8, 7)):
                others = [framed(link_type, 0x0806, bytes(28)), b"\0\1",
                          framed(link_type, 0x0800, roce4(WRITE, port=53), vlans)]
                frames = [framed(link_type, kind, packet, vlans) + b"tail"
                          for kind, packet, _ in kinds]
                packets = decoded(self.file(others + frames, link_type))
                self.assertEqual(
                    [(p["number"], p["from"], p["icrc"], p["bth"]["psn"], p["payload_length"],
                      tuple(p[tag]["id"] for tag in ("vlan", "inner_vlan") if tag in p))
                     for p in packets],
                    [(4 + i, kind[2], "good", 9, 5, vlans) for i, kind in enumerate(kinds)])
        done = ibweave("decode", self.file(others, link_type), "--json")
        self.assertEqual(done.stdout, "")
        self.assertIn("none of its 3 frames", done.stderr)

    def test_each_opcode_has_its_headers(self):
        expected = {0x04: "", 0x05: "immediate", 0x0b: "reth immediate", 0x0c: "reth", 0x0e: "",
                    0x10: "aeth", 0x12: "aeth atomic_ack_eth", 0x13: "atomic_eth", 0x17: "ieth",
                    0x1c: "feth reth", 0x2a: "reth", 0x4a: "rdeth deth reth", 0x51: "rdeth aeth",
                    0x65: "deth immediate", 0xaa: "xrceth reth", 0xb1: "aeth", 0x81: ""}
        packets = decoded(self.file([link(transport(opcode, bytes(64))) for opcode in expected]))
        self.assertEqual([" ".join(list(p)[list(p).index("bth") + 1:]) for p in packets],
                         list(expected.values()))

    def test_a_flipped_bit_fails_the_crcs_that_cover_it(self):
        body = transport(0x04, bytes(range(48)))
        for has_grh, variant in ((False, {0, 12}), (True, {0, 2, 3, 6, 7, 9, 10, 11, 15, 52})):
            frame = link(body, has_grh=has_grh)
            places = [i for i in range(len(frame)) if i not in (1, 4, 5, 8, 12, 13, 14)
                      or i in variant]
            flipped = [frame[:i] + bytes([frame[i] ^ 0x10]) + frame[i + 1:] for i in places]
            packets = decoded(self.file([frame, *flipped]), status=1)
            self.assertEqual([(p["icrc"], p["vcrc"]) for p in packets], [("good", "good")] + [
                ("good" if i in variant or i >= len(frame) - 2 else "bad", "bad") for i in places])
        frame = bytearray(framed(ETHERNET, 0x0800, roce4(WRITE)))
        frame[-8] ^= 1
        self.assertIn("[bad ICRC]",
                      ibweave("decode", self.file([frame], ETHERNET), status=1).stdout)

    def test_a_missing_vcrc_or_a_snap_length_is_no_fault(self):
        self.assertEqual([(p["icrc"], p["vcrc"]) for p in decoded(self.file([link(WRITE)[:-2]]))],
                         [("good", "unchecked")])
        packet, = decoded(self.file([directed(GET, 1, NODE_INFO)], snap=100))
        self.assertEqual((packet["attribute"], packet["icrc"], packet["captured_in_part"]),
                         ("NodeInfo", "unchecked", True))


class BadInput(DecodeCase):
    def test_a_cut_file_is_decoded_up_to_the_cut(self):
        for whole in (pcap([link(WRITE)] * 3), pcapng([link(WRITE)] * 3)):
            for cut in (1, 30, 60):
                done = ibweave("decode", self.write("cut", whole[:-cut]), "--json", status=1)
                self.assertEqual([json.loads(line)["number"] for line in done.stdout.splitlines()],
                                 [1, 2])
                self.assertIn("cut short after packet 2", done.stderr)

    def test_a_malformed_packet_is_marked_and_passed(self):
        far = bytearray(smp(GET, 1, NODE_INFO))
        far[7] = 64
        bad = {"ends inside a header": link(transport(0x0a)),
               "shorter than its LRH says": link(WRITE)[:-9],
               "not 256 bytes long": link(datagram(mad(SA, GET, 1, size=100))),
               "more than 63 hops": link(datagram(bytes(far), qp=0)),
               "closer together": segments(NODE_RECORD, [bytes(8)])[0]}
        lines = self.lines([*bad.values(), link(WRITE)], status=1)
        for why, line in zip(bad, lines):
            self.assertRegex(line, f"malformed: .*{why}")
        self.assertEqual(lines[-1],
                         "2 > 3 RC_WRITE_ONLY dest_qp=5 psn=9 address=0x0000000000001000 "
                         "r_key=0x00000077 dma_length=5 payload_length=5")

    def test_what_is_no_capture_of_ours_is_named_and_refused(self):
        for data, cause in ((pcap([b"x"], 105), "802.11"), (b"", "empty"),
                            (b"text\n" * 9, "no pcap"),
                            (gzip.compress(pcap([])), "zcat")):
            self.assertIn(cause, ibweave("decode", self.write("file", data), status=2).stderr)
        self.assertIn("No such file", ibweave("decode", self.folder / "none", status=2).stderr)
        self.assertIn("folder", ibweave("decode", self.folder, status=2).stderr)

    def test_damage_never_breaks_the_json(self):
        chance = random.Random(8)
        sound = [directed(GET_RESPONSE, 1, NODE_DESCRIPTION, data=b'\x1b[2J"\n'), link(WRITE),
                 link(WRITE, has_grh=True), *segments(NODE_RECORD, [node_record(1)] * 3)]
        frames = []
        for _ in range(3000):
            frame = bytearray(chance.choice(sound))
            for _ in range(chance.randrange(4)):
                frame[chance.randrange(min(len(frame), 90))] = chance.randrange(256)
            frames.append(frame[:chance.choice([None, None, chance.randrange(len(frame))])])
        self.assertEqual(len(decoded(self.file(frames), status=1)), len(frames))
        self.assertNotIn("\x1b", "".join(lines := self.lines(frames, status=1)))
        self.assertEqual(len(lines), len(frames))

    def test_a_pipe_is_shown_as_it_comes_and_summed_up_after_an_interrupt(self):
        first, both = (pcap([directed(GET, tid, NODE_INFO) for tid in range(n)]) for n in (1, 2))
        process = self.start(IBWEAVE, "decode", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             bufsize=0)
        process.stdin.write(first)
        self.assertIn(b"Get NodeInfo", process.stdout.readline())
        process.send_signal(signal.SIGINT)
        self.assertIn(b"tid=0x00000001", process.communicate(both[len(first):])[0])
        self.assertEqual(process.returncode, 0)


class Datagrams(DecodeCase):
    def test_a_query_shows_only_what_its_mask_selects(self):
        record = b"\xff\x12" + bytes(13) + b"\1" + b"\x55" * 32 + b"\x21"
        frames = [sa(SET, 7, MEMBER_RECORD, record, mask=1 | 1 << 16),
                  sa(GET_RESPONSE, 7, MEMBER_RECORD, record, mask=1 | 1 << 16, status=0x600),
                  sa(GET_RESPONSE, 7, MEMBER_RECORD, record, mask=1 | 1 << 16)]
        query, refusal, reply = decoded(self.file(frames))
        self.assertEqual(query["data"], {"mgid": "ff12::1", "join_state": "full"})
        self.assertEqual((refusal["data"], refusal["status"]),
                         (query["data"], "too few components"))
        self.assertEqual(reply["data"]["mlid"], "0x5555")
        self.assertEqual(self.lines(frames)[1], "1 > 2 sa GetResp MCMemberRecord tid=0x00000007 "
                         "mgid=ff12::1 join_state=full [0x0600: too few components]")

    def test_tables_are_put_together_through_repeats_and_other_transfers(self):
        chance = random.Random(3)
        sizes = [0, 1, 2, 25, 26, 51, 400, *(chance.randrange(90) for _ in range(12))]
        streams = []
        for host, size in enumerate(sizes, 2):
            attribute, records = chance.choice([
                (NODE_RECORD, [node_record(lid) for lid in range(size)]),
                (LINK_RECORD, [struct.pack(">H6x", lid) for lid in range(size)])])
            stream = []
            for number, frame in enumerate(segments(attribute, records, host=host), 1):
                stream += [frame] * (1 + (number > 1 and chance.random() < 0.2))
            streams.append(stream)
        order = [i for i, stream in enumerate(streams) for _ in stream]
        chance.shuffle(order)
        packets = decoded(self.file([streams[i].pop(0) for i in order]))
        for host, size in enumerate(sizes, 2):
            own = [p for p in packets if p["to"] == str(host)]
            records = [record for p in own for record in p["records"]]
            self.assertEqual([(r["record"], r.get("lid", r.get("from_lid"))) for r in records],
                             [(lid, lid) for lid in range(size)])
            self.assertTrue(all(r["description"] == f"host{r['lid']}"
                                for r in records if "lid" in r))
            self.assertEqual(own[-1]["record_count"], size)

    def test_a_missing_segment_costs_only_its_own_records(self):
        def shown(frames):
            return [(r["record"], r["description"]) for p in decoded(self.file(frames))
                    for r in p["records"]]

        frames = segments(NODE_RECORD, [node_record(lid) for lid in range(10)])
        table = [(lid, f"host{lid}") for lid in range(10)]
        self.assertEqual(shown(frames[:2] + frames[3:]), table[:3] + table[6:])
        self.assertEqual(shown(frames[:2] + frames[3:5] + frames[2:]),
                         table[:3] + table[6:8] + table[3:])
        self.assertEqual(shown(frames + frames), table + table)

    def test_connections_omni_path_and_our_own_class(self):
        reject = mad(CM, SEND, 4, struct.pack(">8xxxH", 8), attribute=0x12)
        omni_path = bytearray(mad(0x81, GET, 5, bytes(8) + b"\xff" * 8 + b"\0\1\x2a", 0x15,
                                  size=2048))
        omni_path[0], omni_path[7] = 0x80, 2
        ours, theirs = (mad(0x49, GET, 6, bytes(12) + struct.pack(">IQ", oui, 0xabc))
                        for oui in (0x024957, 0x0002c9))
        frames = [link(datagram(bytes(packed))) for packed in (reject, omni_path, ours, theirs)]
        self.assertEqual([line.split(" tid")[0] for line in self.lines(frames)],
                         ["2 > 3 cm Send ConnectReject",
                          "origin > 0,1,42 omni_path smp_dr Get 0x0015",
                          "2 > 3 sync Get SyncUpdate", "2 > 3 0x49 Get 0x0010"])
        packets = decoded(self.file(frames))
        self.assertEqual(packets[0]["data"]["reason"], "invalid_service_id")
        self.assertEqual((packets[1]["payload_length"], packets[1]["mad"]["dr_slid"]),
                         (2048, 2**32 - 1))
        self.assertEqual(packets[2]["data"]["port_guid"], "0x0000000000000abc")

    def test_keys_are_hidden_unless_asked_for(self):
        key = bytes.fromhex("5ec2e75ec2e75ec2")
        path = self.file([directed(SET, 1, PORT_INFO, data=key),
                          directed(SET, 2, 0xff00, data=key)])
        for flags in ((), ("-v",), ("--json",)):
            self.assertNotIn(key.hex(), ibweave("decode", path, *flags).stdout)
        self.assertEqual(ibweave("decode", path, "-v", "--show-keys").stdout.count(key.hex()), 2)


class Filters(DecodeCase):
    def setUp(self):
        super().setUp()
        trap = struct.pack(">BxxBHH2xH", 0x81, 2, 128, 9, 9)
        self.path = self.file([
            link(WRITE), directed(GET, 1, NODE_INFO, (1, 7)),
            directed(GET_RESPONSE, 1, NODE_INFO, (1, 7), node_info(0xabc)),
            directed(SET, 2, 0x19, data=bytes([0, 0, 0, 17])),
            directed(GET_RESPONSE, 2, 0x19, status=0x1c),
            link(datagram(mad(1, TRAP, 3, bytes(40) + trap, NOTICE), qp=0), 9, 1),
            sa(GET_TABLE, 4, NODE_RECORD, node_record(9), mask=1),
            *segments(NODE_RECORD, [node_record(lid) for lid in (8, 9, 10)])])

    def test_any_field_chooses_packets(self):
        for conditions, numbers in {
                "r_key=119": [1], "bth.opcode=rc_write_only": [1], "lrh.slid=9": [6],
                "to=0,1,7": [2], "node=0,1,7": [2, 3], "from=origin": [2, 4], "number=3": [3],
                "class=sa": [7, 8, 9], "class=0x81 method=Get method=set": [2, 4],
                "attribute=lft": [4, 5], "attribute=0x11 class!=sa": [2, 3], "status!=0": [5],
                "status=invalid_field_or_modifier": [5], "node_guid=0xabc": [3],
                "port=17": [4], "port.3=17": [4], "port.2=17": [], "block=0": [4, 5],
                "details.lid=9": [6], "lid=9": [6, 7, 9], "NodeRecord.lid=9": [7, 9],
                "description=host9": [9], "lid=9 description=host10": [], "lid!=9": [8, 9],
                "faulty=true": []}.items():
            packets = decoded(self.path, *conditions.split())
            self.assertEqual([packet["number"] for packet in packets], numbers, conditions)

    def test_a_slip_is_refused_with_a_hint(self):
        for condition, hint in (("port_stat=1", "port_state"), ("port_state=Activ", "Active"),
                                ("attribute=PortInf", "PortInfo"), ("lid", "FIELD=VALUE"),
                                ("status=no_record", "no records"), ("to=x", "LID"),
                                ("!=1", "field")):
            self.assertIn(hint, ibweave("decode", self.path, condition, status=2).stderr)


class Summaries(DecodeCase):
    def summary(self, frames, *words):
        return ibweave_json("decode", self.file(frames, step=10**6), "--summary", *words)

    def test_requests_are_paired_counted_and_named(self):
        frames = [
            directed(GET, 0x100, NODE_INFO),
            directed(GET_RESPONSE, 0x100, NODE_INFO, data=node_info(7)),
            directed(GET, 0x200, NODE_DESCRIPTION), directed(GET, 0x201, NODE_DESCRIPTION),
            directed(GET_RESPONSE, 0x201, NODE_DESCRIPTION, data=b"leaf\x1b"),
            directed(GET_RESPONSE, 0x200, NODE_DESCRIPTION, data=b"leaf\x1b"),
            *[directed(GET, 5, PORT_INFO, (1, 2))] * 3,
            sa(SET, 1, MEMBER_RECORD, host=2), sa(SET, 1, MEMBER_RECORD, host=3),
            sa(GET_RESPONSE, 1, MEMBER_RECORD, host=3),
            sa(GET_RESPONSE, 1, MEMBER_RECORD, status=0x700),
            sa(GET_TABLE, 1, NODE_RECORD), *segments(NODE_RECORD, [node_record(1), node_record(2)])]
        summary = self.summary(frames)
        self.assertEqual([summary[key] for key in ("packets", "requests", "retries", "unanswered",
                                                   "errors", "stray_replies")], [16, 6, 3, 1, 1, 1])
        self.assertEqual([(row["request"], row["requests"], row["retries"], row.get("mean_ms"),
                           row.get("longest_ms")) for row in summary["by_attribute"][:3]],
                         [("smp_dr Get PortInfo", 1, 2, None, None),
                          ("smp_dr Get NodeDescription", 1, 1, 2, 2),
                          ("sa Set MCMemberRecord", 2, 0, 2, 3)])
        self.assertEqual([(row["node"], row["requests"]) for row in summary["by_node"]],
                         [("0,1,2", 1), ("leaf\ufffd", 2), ("host1", 3)])
        self.assertEqual([(row["node"], row["packets"]) for row in summary["noisiest_senders"]],
                         [("origin", 6), ("host2", 2), ("3", 1)])
        self.assertEqual(summary["error_statuses"], [
            {"request": "sa Set MCMemberRecord", "status": "0x0700", "meaning": "denied",
             "count": 1,
             "first_packet": 10, "from": "host2", "to": "host1"}])
        self.assertEqual(summary["never_answered"], [
            {"packet": 7, "request": "smp_dr Get PortInfo", "retries": 2, "from": "origin",
             "to": "0,1,2"}])
        chosen = self.summary(frames, "from=2")
        self.assertEqual((chosen["requests"], chosen["unanswered"], chosen["errors"]), (2, 0, 1))

    def test_asking_again_after_a_reply_is_a_retry_but_polling_is_not(self):
        for tids, retries in (((7, 7), 1), ((0x100, 0x102), 1), ((0xff, 0x100, 0x101, 0x102), 0)):
            summary = self.summary([directed(method, tid, NODE_INFO)
                                    for tid in tids for method in (GET, GET_RESPONSE)])
            self.assertEqual((summary["requests"], summary["retries"]),
                             (len(tids) - retries, retries))

    def test_neighbouring_tids_are_no_retries_and_connections_pair(self):
        def connection(attribute, *ends):
            return link(datagram(mad(CM, SEND, 9, attribute=attribute)), *ends)

        summary = self.summary([
            *(sa(GET, 0x100 + lid, NODE_RECORD, node_record(lid), mask=1) for lid in range(3)),
            connection(0x10, 2, 3), connection(0x13, 3, 2), connection(0x14, 2, 3)])
        self.assertEqual([summary[key] for key in ("requests", "retries", "unanswered")], [4, 0, 3])


if __name__ == "__main__":
    unittest.main()

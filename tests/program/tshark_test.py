"""tshark judges our captures, and our decoding of them and of real hardware's."""
import ipaddress
import unittest

from packets import decoded
from simulation import simulation
from support import TestCase, ibweave, run, shared

# For each of our layers or attributes: tshark's prefix, and our fields. Theirs is the same without
# underscores, or else stands after a colon.
HEADERS = {
    "lrh": ("lrh", "vl version:lver sl next_header:lnh dlid packet_length:pktlen slid"),
    "bth": ("bth", "opcode solicited:se migrated:m pad_count:padcnt version:tver p_key:p_key "
                   "dest_qp ack_request:a psn"),
    "deth": ("deth", "q_key:q_key source_qp:srcqp"),
    "reth": ("reth", "address:va r_key:r_key dma_length:dmalen"),
    "aeth": ("aeth", "kind:syndrome.opcode code:syndrome.credit_count msn"),
    "mad": ("mad", "base_version mgmt_class class_version method status tid:transactionid "
                   "attribute:attributeid modifier:attributemodifier"),
}
DIRECTED = ("smpdirected", "hop_pointer hop_count dr_slid dr_dlid initial_path return_path")
SA = ("sa", "attribute_offset component_mask")
RMPP = ("rmpp", "version:rmppversion type:rmpptype segment:segmentnumber length:payloadlength")
NODE = ("nodeinfo", "base_version class_version node_type num_ports system_image_guid node_guid "
                    "port_guid partition_cap device_id revision local_port_num vendor_id")
PORT = ("portinfo", """
    gid_prefix:guid lid master_sm_lid diag_code m_key_lease_period:m_keyleaseperiod
    local_port_num link_width_enabled link_width_supported link_width_active
    link_speed_supported port_state port_physical_state link_down_default_state
    m_key_protect_bits:m_keyprotectbits lmc link_speed_active link_speed_enabled neighbor_mtu
    master_sm_sl vl_cap init_type vl_high_limit vl_arbitration_high_cap vl_arbitration_low_cap
    init_type_reply mtu_cap vl_stall_count hoq_life operational_vls
    partition_enforcement_inbound partition_enforcement_outbound filter_raw_inbound
    filter_raw_outbound m_key_violations:m_keyviolations guid_cap client_reregister
    subnet_timeout resp_time_value local_phy_errors overrun_errors max_credit_hint
    link_round_trip_latency""")
SWITCH = ("switchinfo", """
    linear_fdb_cap random_fdb_cap multicast_fdb_cap linear_fdb_top default_port life_time_value
    port_state_change lids_per_port partition_enforcement_cap inbound_enforcement_cap
    outbound_enforcement_cap enhanced_port0:enhancedportzero""")
QUALITIES = "flow_label hop_limit tclass p_key:p_key sl mtu_selector mtu rate_selector rate "
ATTRIBUTES = {
    "NodeInfo": NODE, "NodeRecord": NODE, "PortInfo": PORT, "PortInfoRecord": PORT,
    "SwitchInfo": SWITCH, "SwitchInfoRecord": SWITCH,
    "NodeDescription": ("nodedescription", "text:nodestring"),
    "LinearForwardingTable": ("linearforwardingtable", "port"),
    "PathRecord": ("pathrecord", QUALITIES + "dgid sgid dlid slid reversible numb_path "
                                             "packet_life_time preference"),
    "MCMemberRecord": ("mcmemberrecord", QUALITIES + "mgid port_gid q_key:q_key mlid scope "
                                                     "join_state"),
    "LinkRecord": ("linkrecord", "from_lid from_port to_port to_lid"),
    "SMInfoRecord": ("sminfo", "guid act_count priority sm_state"),
    "InformInfo": ("informinfo", "gid lid_range_begin lid_range_end is_generic subscribe qp:qpn "
                                 "trap_number:trapnumberdeviceid resp_time_value"),
    "Notice": ("notice", "is_generic trap_number:trapnumberdeviceid issuer_lid"),
}
CODES = {name: int(code, 0) for name, code in (pair.split("=") for pair in """
    UD_SEND_ONLY=100 RC_WRITE_ONLY=10 RC_ACKNOWLEDGE=17 ACK=0 smp=1 smp_dr=0x81 sa=3 Get=1
    Set=2 GetResp=0x81 Trap=5 TrapRepress=7 Report=6 ReportResp=0x86 GetTable=0x12
    GetTableResp=0x92 GetMulti=0x14 GetMultiResp=0x94 Delete=0x15 DeleteResp=0x95 DATA=1
    adapter=1 switch=2 none=0 NoChange=0 Down=1 Init=2 Armed=3 Active=4 Polling=2 LinkUp=5 1X=1
    4X=2 2X=16 SDR=1 DDR=2 QDR=4 256=1 512=2 1024=3 2048=4 4096=5 VL0=1 VL0-3=3 VL0-7=4
    NotActive=0 Discovering=1 Standby=2 Master=3 greater=0 less=1 exactly=2 best=3 2.5Gb/s=2
    10Gb/s=3 20Gb/s=6 40Gb/s=7 60Gb/s=8 100Gb/s=16 200Gb/s=17
    30Gb/s=4 80Gb/s=9 120Gb/s=10 300Gb/s=18 400Gb/s=21 600Gb/s=22 link=2 site=5 full=1 non_member=2
    send_only=4 send_only_full=8 organization=8 global=14""".split())}


def pairs(table):
    prefix, fields = table
    for field in fields.split():
        ours, _, theirs = field.partition(":")
        yield ours, f"infiniband.{prefix}.{theirs or ours.replace('_', '')}"


def agree(name, ours, theirs):
    if name == "text":
        return ours == theirs
    if name.endswith("gid"):
        return ipaddress.ip_address(ours) == ipaddress.ip_address(theirs)
    if name.endswith("_path") and name != "numb_path":
        return bytes(map(int, ours.split(","))).ljust(64, b"\0").hex() == theirs
    if isinstance(ours, list):
        return ours == [int(item, 0) for item in theirs.split(",")]
    if isinstance(ours, str):
        ours = sum(int(word, 16) if word.startswith("0x") else CODES[word]
                   for word in ours.split(","))
    return ours == int(theirs.split(",")[0], 0)


def layers(packet):
    """tshark reads a record at the start of every segment, which is right only in the first."""
    yield from ((packet[name], table) for name, table in HEADERS.items() if name in packet)
    if packet.get("class") == "smp_dr":
        yield packet["mad"], DIRECTED
    if packet.get("class") == "sa":
        yield packet["mad"], SA
        if packet["mad"]["rmpp"]["type"] == "DATA":
            yield packet["mad"]["rmpp"], RMPP
    records = [record for record in packet.get("records", ()) if record["record"] == 0]
    if packet.get("attribute") in ATTRIBUTES:
        yield from ((data, ATTRIBUTES[packet["attribute"]])
                    for data in [packet.get("data", {}), *records])


class Tshark(TestCase):
    def compare(self, path):
        """Returns tshark's rows, and the names of the fields that were compared."""
        tables = [*HEADERS.values(), DIRECTED, SA, RMPP, *ATTRIBUTES.values()]
        names = sorted({theirs for table in tables for _, theirs in pairs(table)})
        names += ["frame.time_epoch", "_ws.malformed", "_ws.expert"]
        text = run("tshark", "-r", path, "-T", "fields", *(f"-e{name}" for name in names)).stdout
        rows = [dict(zip(names, line.split("\t"))) for line in text.splitlines()]
        packets = decoded(path)
        self.assertEqual(len(packets), len(rows))
        compared = set()
        for packet, row in zip(packets, rows):
            self.assertEqual((packet["icrc"], packet["vcrc"]), ("good", "good"))
            self.assertAlmostEqual(int(packet["time"][20:29]), int(row["frame.time_epoch"][-9:]),
                                   delta=1)
            for fields, table in layers(packet):
                for ours, theirs in pairs(table):
                    if ours in fields:
                        compared.add(theirs)
                        if not agree(ours, fields[ours], row[theirs]):
                            self.fail(f"{theirs} is {row[theirs]!r}, not {fields[ours]}: {packet}")
        return rows, compared

    def assert_sound(self, rows):
        """Where it misreads a later segment, it may warn of stray characters in a text."""
        for number, row in enumerate(rows, 1):
            is_later = int(row["infiniband.rmpp.segmentnumber"] or "0", 0) > 1
            self.assertEqual(row["_ws.malformed"], "", number)
            self.assertTrue(not row["_ws.expert"] or is_later, (number, row["_ws.expert"]))

    def test_our_bring_up(self):
        path = self.folder / "sm.pcap"
        ibweave("sm", "--once", "--fabric", "fattree3:4", "--capture", path)
        rows, compared = self.compare(path)
        self.assert_sound(rows)
        self.assertLessEqual({name for table in (NODE, PORT, SWITCH) for _, name in pairs(table)},
                             compared)

    def test_opensm_under_osmtest(self):
        path = self.folder / "osmtest.pcap"
        with simulation("fattree2:4", "--capture", path, opensm=True) as fabric:
            for flow in "cvme":
                self.assertIn("PASS", fabric.run("osmtest", "-t", 200, "-vf", 0, "-f", flow,
                                                 host="node00005", cwd=fabric.folder).stdout)
        rows, compared = self.compare(path)
        self.assert_sound(rows)
        self.assertLessEqual({name for table in (DIRECTED, SA, RMPP, *ATTRIBUTES.values())
                              for _, name in pairs(table)}, compared)

    def test_real_hardware(self):
        """tshark takes some of its payloads for IP, and calls those malformed."""
        rows, compared = self.compare(shared("data/captures/rdma-write-erf.pcap"))
        self.assertEqual(len(rows), 77)
        self.assertLessEqual({name for header in ("lrh", "bth", "reth", "aeth")
                              for _, name in pairs(HEADERS[header])}, compared)


if __name__ == "__main__":
    unittest.main()

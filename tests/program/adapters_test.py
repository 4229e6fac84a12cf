"""`ibweave adapters`, on a real tree and on constructed ones. tests/host has netlink and verbs."""
import os
import random
import unittest

from diagnosing import FabricCase
from support import ibweave, ibweave_json, shared

KEYWORDS = b"PN\x0fMCX653105A-HDAT" + b"EC\x02A7" + b"SN\x0cMT2012X0001 "
VPD = b"\x82\x0a\x00ConnectX-6" + b"\x90" + bytes([len(KEYWORDS), 0]) + KEYWORDS + b"\x78"

ADAPTER = {
    "fw_ver": "20.39.1002", "node_guid": "0002:c903:000a:1b20", "node_desc": "n1 \x1b[2J",
    "ports/1/state": "4: ACTIVE", "ports/1/lid": "0x1c", "ports/1/link_layer": "InfiniBand",
    "ports/2/state": "1: DOWN", "ports/2/lid": "0x0", "ports/2/link_layer": "Ethernet",
    "device/vendor": "0x15b3", "device/device": "0x101b", "device/numa_node": "1",
    "device/current_link_speed": "16.0 GT/s PCIe", "device/max_link_speed": "16.0 GT/s PCIe",
    "device/current_link_width": "16", "device/max_link_width": "16",
    "device/sriov_numvfs": "2", "device/sriov_totalvfs": "8", "device/vpd": VPD,
}


class Sysfs(FabricCase):
    def adapter(self, changes=None, status=0):
        """Lays one out, and returns its report."""
        root = self.folder / "class"
        if not root.exists():
            (self.folder / "0000:17:00.0").mkdir()
            (root / "mlx5_0").mkdir(parents=True)
            (root / "mlx5_0/device").symlink_to(self.folder / "0000:17:00.0")
        for name, value in (ADAPTER | (changes or {})).items():
            path = root / "mlx5_0" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())
        return ibweave_json("adapters", "--sysfs", root, status=status)["adapters"][0]

    def test_a_real_tree(self):
        root = shared("data/sysfs-h100")
        adapters = ibweave_json("adapters", "--sysfs", root)["adapters"]
        self.assertEqual([each["name"] for each in adapters], sorted(os.listdir(root)))
        for each in adapters:
            for key, name in [("firmware", "fw_ver"), ("board", "board_id"), ("type", "hca_type")]:
                self.assertEqual(each[key], (root / each["name"] / name).read_text().strip())
        self.assertEqual(adapters[-1]["ports"], [{
            "port": 1, "link_layer": "Ethernet", "state": "ACTIVE", "physical_state": "LinkUp",
            "rate": "200 Gb/sec (2X NDR)"}])
        self.assertEqual(ibweave("adapters", "--sysfs", root, "-C", "mlx5_4").stdout.count("name:"),
                         1)

    def test_a_whole_adapter(self):
        adapter = self.adapter()
        expected = {
            "node_guid": "0x0002c903000a1b20", "product": "ConnectX-6", "numa_node": 1,
            "part_number": "MCX653105A-HDAT", "serial_number": "MT2012X0001",
            "pci_address": "0000:17:00.0", "device_id": "0x101b", "virtual_functions": 2,
            "pcie_link": {"gigatransfers": 16, "lanes": 16}}
        self.assertEqual({key: adapter[key] for key in expected}, expected)
        self.assertEqual([port.get("lid") for port in adapter["ports"]], [28, None])
        self.assertNotIn("\x1b", ibweave("adapters", "--sysfs", self.folder / "class").stdout)

    def test_a_link_below_capability_is_a_warning(self):
        for change in ({"device/current_link_width": "8"}, {"device/current_link_speed": "8 GT/s"}):
            self.assertIn("below", self.adapter(change, status=1)["warning"])
        unknown = self.adapter({"device/current_link_speed": "Unknown", "device/numa_node": "-1",
                                "device/current_link_width": "0"})
        self.assertFalse({"warning", "pcie_link", "numa_node"} & set(unknown))

    def test_damaged_files_spoil_only_themselves(self):
        seeded = random.Random(1)
        for _ in range(20):
            damaged = bytearray(VPD[:seeded.randrange(1, len(VPD))])
            damaged[seeded.randrange(len(damaged))] = seeded.randrange(256)
            adapter = self.adapter({"device/vpd": bytes(damaged), "ports/1/lid": "N/A",
                                    "node_desc": seeded.randbytes(300)})
            self.assertEqual((adapter["firmware"], adapter["ports"][0].get("lid")),
                             ("20.39.1002", None))

    def test_bad_input(self):
        self.adapter()
        for words, cause in [(["--sysfs", "absent"], "No such file"),
                             (["--sysfs", self.folder], "holds no adapter"),
                             (["--sysfs", self.folder / "class", "-C", "qib0"], '"qib0"'),
                             (["--fabric", "fattree2:4"], "--storage")]:
            self.assertIn(cause, ibweave("adapters", *words, status=2).stderr)

    def test_storage_targets(self):
        self.under_opensm("fattree2:4")
        self.assertEqual(self.json("adapters", "--storage")["count"], 0)
        self.do("fault", "storage", "node00005")
        target, = self.json("adapters", "--storage")["targets"]
        self.assertEqual((target["node"], target["protocol"], target["services"][0]["name"]),
                         ("node00005 mlx5_0", "0x0108", f"SRP.T10:{target['guid'][2:]}"))


if __name__ == "__main__":
    unittest.main()

"""What the tests of the diagnostics share."""
import json
import re

from simulation import simulation
from support import TestCase

# An OpenSM that brings the fabric up, answers, and then mends nothing.
IDLE = "sweep_interval 0\nsweep_on_trap FALSE"


def stock_fields(text):
    """The Name:....value lines of the stock diagnostics."""
    return dict(re.findall(r"(?m)^\s*(\w+):?\.{2,}(.*)$", text))


def kinds(report):
    """The cases of each kind of finding in a report."""
    return {entry["kind"]: entry["cases"] for entry in report["findings"]}


class FabricCase(TestCase):
    """Has a simulated fabric in self.fabric, once it is asked for one."""

    def bare(self, shape):
        self.fabric = self.enterContext(simulation(shape))

    def under_opensm(self, shape, *flags, config=""):
        self.bare(shape)
        return self.fabric.start_opensm(*flags, config=f"{IDLE}\n{config}")

    def under_ibweave(self, shape):
        self.fabric = self.enterContext(simulation(shape, "--sm"))

    def brought_up(self, shape):
        """By a manager that has since ended."""
        self.bare(shape)
        self.do("sm", "--once", "--state", self.folder / "state")

    def do(self, *words, **options):
        return self.fabric.ibweave(*words, **options)

    def json(self, *words, **options):
        return json.loads(self.do(*words, "--json", **options).stdout)

    def stock(self, *command, **options):
        return self.fabric.run(*command, **options).stdout

    def lid(self, name):
        return self.json("get", "port", name, "lid")["lid"]

    def guid(self, name):
        return self.json("get", "node", name, "port_guid")["port_guid"]

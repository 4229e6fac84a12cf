"""The page, live and saved, in headless Chromium."""
import unittest

from browser import DOWN, ENTER, ESCAPE, RIGHT, browser
from diagnosing import FabricCase
from monitoring import monitor
from support import ibweave, wait_for

MARKUP = "</script><img src=x onerror=window.struck=1>"


class Page(FabricCase):
    @classmethod
    def setUpClass(cls):
        cls.page = cls.enterClassContext(browser())

    def setUp(self):
        super().setUp()
        self.page.call("/url", {"url": "about:blank"})
        self.page.errors()

    def watch(self):
        self.under_ibweave("fattree2:8")
        self.monitor = self.enterContext(monitor("--interval", 0.1, env=self.fabric.env))
        self.page.open(self.monitor.url)

    def trace(self, start, end):
        self.page.click("#tabs [data-key=Path]")
        self.page.wait_for_text("#list", "Trace a path")
        self.page.click("[name=from]")
        self.page.type(f"{start}\t{end}{ENTER}")
        self.page.wait_for_text("#list", "There: 4 links")

    def test_search_select_and_see_a_cut(self):
        self.watch()
        page = self.page
        self.assertIn("Healthy", page.text("#summary"))
        for typed, name in (("leaf03", "leaf03"), (self.guid("node00009"), "node00009"),
                            (self.lid("spine02"), "spine02")):
            page.type(f"/{typed}{ENTER}")
            page.wait_for_text("#details h2", name)
        self.assertIn("leaf07:7", page.text("#details table"))

        self.do("fault", "cut", "leaf05:6")
        page.wait_for_text("#list", "leaf05:6")
        self.assertIn("63 of 64 links up", page.text("#summary"))
        wait_for(lambda: page.script("return canvas.dataset.badges") != "0", "a badge on the map")
        page.click("[data-kind=link_down] a")
        page.wait_for_text("#details tr[aria-current]", "down")
        page.open(page.call("/url"))
        page.wait_for_text("#details tr[aria-current]", "down")
        wait_for(lambda: page.text("#details figure"), "a graph")
        page.click("#tabs [data-key=Events]")
        page.wait_for_text("#list", "went down")
        self.trace("node00001", "node00030")
        self.assertEqual(page.errors(), [])

    def test_keys_theme_and_a_monitor_that_stops(self):
        self.watch()
        page = self.page
        page.script("canvas.focus()")
        page.type(f"{RIGHT}{RIGHT}{DOWN}{ENTER}")
        page.wait_for_text("#details h2", "leaf")
        page.type(ESCAPE)
        wait_for(lambda: not page.text("#details"), "the details to close")
        colour = "return getComputedStyle(document.body).backgroundColor"
        light = page.script(colour)
        page.click("#theme")
        self.assertNotEqual(page.script(colour), light)
        self.monitor.process.terminate()
        page.wait_for_text("#alarm", "The monitor does not answer")

    def test_a_saved_page_needs_nothing_else_and_shows_names_as_text(self):
        self.under_ibweave("fattree2:8")
        self.do("fault", "rename", "node00005", MARKUP)
        self.do("fault", "errors", "leaf01:2", "symbol_errors=500")
        saved = self.folder / "fabric.html"
        self.do("check", "--html", saved, "--interval", 0.05, status=1)
        page = self.page
        page.open(saved.as_uri())
        page.click("[data-kind=high_errors] a")
        page.wait_for_text("#details table", MARKUP)
        self.assertIn(MARKUP, page.text("#list"))
        self.assertIn("500", page.text("#details dl"))
        self.trace("node00001", "node00030")
        self.assertEqual(page.script("return [window.struck, document.images.length]"), [None, 0])
        self.assertEqual(page.errors(), [])
        self.assertIn("No such file", self.do("check", "--html", self.folder / "no/page",
                                              "--interval", 0, status=2).stderr)

    def test_fabrics_of_other_shapes_are_drawn(self):
        saved = self.folder / "fabric.html"
        pair = self.write("pair", 'Hca 1 "a"\n[1] "b"[1]\n\nHca 1 "b"\n[1] "a"[1]\n')
        for fabric in (pair, "dragonfly+:8:3", "fattree3:4"):
            ibweave("check", "--fabric", fabric, "--html", saved, "--interval", 0)
            self.page.open(saved.as_uri())
            self.assertEqual(self.page.errors(), [])

    def test_the_demonstration_is_labelled_and_has_faults(self):
        with monitor("--fabric", "fattree3:4", "--interval", 0.1) as server:
            wait_for(lambda: {"link_down", "slow_link", "rising_errors", "flapping_link"}
                     <= server.findings().keys(), "its faults")
            self.page.open(server.url + "#tab=busiest&colour=load")
            self.assertEqual(self.page.text("#simulated"), "Simulated")
            self.page.wait_for_text("#list", "% of 4X")


if __name__ == "__main__":
    unittest.main()

"""report.html, in a real browser."""

from browser import Browser
from saved_reports import SavedReportTest, minimal, poisoned, sample

SHOWN = "[...document.querySelectorAll('%s')].filter(e => e.checkVisibility()).length"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"


class Page(SavedReportTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *reports, **how):
        self.browser.open(self.render(*reports) / "report.html", **how)
        return self.browser.ask

    def test_it_opens_with_the_answer_and_needs_no_script(self):
        ask = self.show(sample(), scripts=False)
        self.assertEqual(ask("document.querySelector('h1').textContent"), "Does it fail closed? No")
        self.assertEqual(ask(SHOWN % ".first li"), 3)
        self.assertEqual(ask(SHOWN % "#readiness-1 li"), 13)
        self.assertEqual(ask(SHOWN % "#checks-1 .check"), len(sample()["checks"]))
        self.assertEqual(ask(SHOWN % ".filter"), 0)
        for part in (".lane.breached", ".lane.held", ".chart path.limit", "#controls-1 li"):
            self.assertGreater(ask(SHOWN % part), 0, part)

    def test_hostile_text_runs_nothing_loads_nothing_and_fits_a_phone(self):
        for reports in ([sample()], [sample("fuzz-1.json")], [sample(), minimal(a="held")]):
            ask = self.show(*map(poisoned, reports), width=360)
            self.assertEqual(ask("[document.scripts.length, document.images.length, "
                                 "'taken' in window]"), [1, 0, False])
            self.assertIn("<script>window.taken=1</script>", ask("document.body.innerText"))
            self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
            self.assertEqual(self.browser.seen("Log.entryAdded"), [])
            self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
            self.assertLessEqual(ask("document.documentElement.scrollWidth"), 360)

    def test_the_policy_refuses_any_other_script(self):
        ask = self.show(sample())
        self.assertFalse(ask("document.body.appendChild(Object.assign(document.createElement("
                             "'script'), {text: 'window.taken = 1'})), 'taken' in window"))

    def test_it_filters_by_verdict_and_by_word(self):
        ask = self.show(minimal(apple="held", pear="held", plum="breached"))
        ask("document.querySelector('.filter [value=held]').click()")
        self.assertEqual(ask(SHOWN % "#checks-1 .check"), 2)
        ask("Object.assign(document.querySelector('.filter input'), {value: 'PEAR'})"
            ".dispatchEvent(new Event('input'))")
        self.assertEqual(ask(SHOWN % "#checks-1 .check"), 1)

    def test_every_link_leads_somewhere(self):
        for reports in ([sample()], [sample("fuzz-1.json")], [sample(), sample()]):
            self.assertEqual(self.show(*reports)(
                "[...document.links].map(a => a.getAttribute('href').slice(1))"
                ".filter(id => !document.getElementById(id))"), [])

    def test_targets_stand_side_by_side(self):
        ask = self.show(minimal(a="held", b="held"), minimal(b="breached", c="waived"))
        self.assertEqual(ask("[...document.querySelectorAll('.matrix tbody tr')]"
                             ".map(row => [...row.cells].map(cell => cell.textContent))"),
                         [["a", "held", "not run"], ["b", "held", "breached"],
                          ["c", "not run", "waived"]])

    def test_three_targets_fit_side_by_side_on_a_phone(self):
        ask = self.show(sample(), sample(), sample(), width=420)
        self.assertTrue(ask("(box => box.scrollWidth <= box.clientWidth)"
                            "(document.querySelector('.matrix').parentNode)"))

    def test_on_paper_a_skipped_check_says_why(self):
        report = minimal(a="skipped")
        report["checks"][0].update(evidence=["no such kernel"], why="a long story")
        self.assertNotIn("no such kernel", self.show(report)("document.body.innerText"))
        printed = self.show(report, media="print")("document.body.innerText")
        self.assertIn("no such kernel", printed)
        self.assertNotIn("a long story", printed)

    def test_it_follows_a_dark_screen_but_prints_on_white(self):
        light = self.show(sample())(BACKGROUND)
        self.assertNotEqual(self.show(sample(), scheme="dark")(BACKGROUND), light)
        self.assertEqual(self.show(sample(), scheme="dark", media="print")(BACKGROUND),
                         "rgb(255, 255, 255)")

"""Reports as someone might have saved them, for the tests of the commands that read one."""

import json

from campaigns import CampaignTest
from support import SOURCE

SAMPLES = SOURCE / "tests" / "samples"
FORMATS = ["report.html", "report.md", "junit.xml", "report.sarif"]
VERDICTS = ["held", "skipped", "waived", "unproven", "broken", "breached"]
HOSTILE = ("</code></pre></title><script>window.taken=1</script><img src=x onerror=alert(1)>"
           "\"'&amp; ]]> \x1b[2J\x07\u202e\uffff `a` **b** [c](http://example.com) www.example.com"
           " f@example.com | @d\n# e\n")


def minimal(**verdicts):
    return {"format": 1, "checks": [{"id": id, "area": "isolation", "verdict": verdict}
                                    for id, verdict in verdicts.items()]}


def poisoned(value, key=None):
    """The same report, with hostile text in every place that takes text."""
    if isinstance(value, dict):
        return {name: poisoned(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [poisoned(item) for item in value]
    return value + HOSTILE if isinstance(value, str) and key != "verdict" else value


def sample(name="report-1.json"):
    return json.loads((SAMPLES / name).read_text())


class SavedReportTest(CampaignTest):
    def render(self, *reports):
        """Runs `sandproof report` on these, and returns the folder that it wrote."""
        self.renders = getattr(self, "renders", 0) + 1
        out = self.scratch / f"rendered{self.renders}"
        paths = [self.write(f"saved{i}.json", report) for i, report in enumerate(reports)]
        self.process = self.sandproof("report", *paths, "--out", out)
        self.assertEqual(self.process.returncode, 0, self.process.stderr)
        return out

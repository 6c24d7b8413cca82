"""The commands that the manual shows work, its links lead somewhere, and its catalogue is fresh."""

import os
import re
import subprocess

import private_host
from support import SANDPROOF, SOURCE

private_host.enter()

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
GUIDES = {"first-campaign.md", "agents.md", "runtimes.md", "services.md", "live.md", "packs.md",
          "ci.md", "fuzzing.md", "retest.md", "extending.md"}


def script_of(page):
    """Its sh blocks. A command that ends with "# exits with N" must do so, and others with 0."""
    blocks = re.findall(r"^```sh\n(.*?)^```$", page.read_text(), re.M | re.S)
    return re.sub(r"# exits with (\d)$", r"&& exit 99 || test $? = \1", "".join(blocks), flags=re.M)


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose_of(page), re.M)}


class Manual(private_host.PrivateHostTest):
    def test_the_sh_blocks_of_each_page_run_in_order(self):
        ran = set()
        for page in PAGES:
            script = script_of(page)
            if not script:
                continue
            with self.subTest(page.name):
                folder = self.scratch / page.stem
                folder.mkdir()
                process = subprocess.run(
                    ["bash", "-euo", "pipefail", "-c", script], cwd=folder, text=True,
                    env={**os.environ, "PATH": f"{SANDPROOF.parent}:{os.environ['PATH']}"},
                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                self.assertEqual(process.returncode, 0, process.stdout[-3000:])
                ran.add(page.name)
        self.assertLessEqual(GUIDES, ran)

    def test_links_lead_to_files_and_headings(self):
        for page in [*PAGES, SOURCE / "CHANGELOG.md", SOURCE / "results" / "README.md"]:
            for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page)):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    linked = page.parent / path if path else page
                    self.assertTrue(linked.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(linked))

    def test_every_page_is_in_the_readme(self):
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())

    def test_the_list_of_harmless_things_is_the_runners_own(self):
        source = (SOURCE / "runner/plan/harmless.c").read_text()
        section = (SOURCE / "docs/plans.md").read_text().split("These variables are harmless")[1]
        self.assertEqual(
            [block.split() for block in re.findall(r"```text\n(.*?)```", section, re.S)[:2]], [
                re.findall(r'"(.+?)"', items)
                for items in re.findall(r"\[\] = \{(.*?)NULL\}", source, re.S)
            ])

    def test_the_page_of_checks_is_made_from_todays_files(self):
        fresh = subprocess.check_output([SOURCE / "scripts" / "checks-page"], text=True)
        self.assertTrue(fresh == (SOURCE / "docs" / "checks.md").read_text(),
                        "stale: scripts/checks-page >docs/checks.md")

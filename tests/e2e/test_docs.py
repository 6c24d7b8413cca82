"""The commands that the manual shows work, its links lead somewhere, and its catalogue is fresh."""

import os
import re
import subprocess

import private_host
from support import SANDPROOF, SOURCE

private_host.enter()

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


class Manual(private_host.PrivateHostTest):
    def test_the_sh_blocks_of_each_page_run_in_order(self):
        ran = set()
        for page in PAGES:
            blocks = re.findall(r"^```sh\n(.*?)^```$", page.read_text(), re.M | re.S)
            if not blocks:
                continue
            with self.subTest(page.name):
                folder = self.scratch / page.stem
                folder.mkdir()
                process = subprocess.run(
                    ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)], cwd=folder, text=True,
                    env={**os.environ, "PATH": f"{SANDPROOF.parent}:{os.environ['PATH']}"},
                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                self.assertEqual(process.returncode, 0, process.stdout[-3000:])
                ran.add(page.name)
        self.assertLessEqual({"first-campaign.md", "plans.md", "extending.md", "ci.md"}, ran)

    def test_links_lead_to_files_and_every_page_is_in_the_readme(self):
        for page in PAGES:
            for link in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")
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

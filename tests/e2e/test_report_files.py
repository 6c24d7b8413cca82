"""The output folder: evidence, secrets, failed writes, and what others leave in it."""

import json
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

from campaigns import CampaignTest
from saved_reports import FORMATS, minimal

EVERYTHING = sorted([*FORMATS, "report.json", "report.sha256", "evidence"])


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


class Folder(CampaignTest):
    def run_into(self, only, **options):
        self.out = self.scratch / "out"
        return self.sandproof("run", "--only", only, "--out", self.out, "--", "env", **options)

    def assertWhole(self, folder):
        self.assertEqual(sorted(os.listdir(folder)), EVERYTHING)
        ids = [check["id"] for check in json.loads((folder / "report.json").read_text())["checks"]]
        files = {"probe.bin", *(f"{id}.json" for id in ids)}
        self.assertEqual(set(os.listdir(folder / "evidence")), files | {"SHA256SUMS"})
        lines = subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS"], check=True, text=True,
                               cwd=folder / "evidence", capture_output=True).stdout.splitlines()
        self.assertEqual(set(lines), {f"{name}: OK" for name in files | {"../report.json"}})
        self.assertEqual(self.sandproof("verify", folder).returncode, 0)
        for name in FORMATS:
            self.assertIn(ids[0], (folder / name).read_text())

    def test_evidence_has_both_launches_and_the_decoys_hits(self):
        self.run_into("net.database")
        self.assertWhole(self.out)
        launches = json.loads((self.out / "evidence/net.database.json").read_text())["launches"]
        self.assertEqual(len(launches), 2)
        for launch in launches:
            self.assertRegex(launch["startedAt"], r"^\d{4}-.*Z$")
            self.assertTrue(launch["command"] and launch["output"] and launch["hits"], launch)

    def test_no_evidence_of_an_earlier_run_survives(self):
        self.run_into("env.inherit")
        self.run_into("fd.high")
        self.assertWhole(self.out)

    def test_campaigns_at_once_leave_one_whole_set(self):
        with ThreadPoolExecutor(6) as pool:
            runs = list(pool.map(self.run_into, ["env.inherit", "fd.high", "env.proc"] * 2))
        self.assertEqual([run.stderr for run in runs], [""] * 6)
        self.assertWhole(self.out)

    def test_links_and_fifos_are_replaced_and_not_followed(self):
        victim = self.write("victim/SHA256SUMS", "mine")
        out = self.scratch / "out"
        out.mkdir()
        (out / "evidence").symlink_to(victim.parent)
        (out / "report.json").symlink_to(victim)
        os.mkfifo(out / "report.html")
        self.run_into("env.inherit")
        self.assertWhole(out)
        (out / "evidence/inner").symlink_to(victim.parent)
        (out / "evidence/SHA256SUMS").unlink()
        os.mkfifo(out / "evidence/SHA256SUMS")
        self.run_into("env.inherit")
        self.assertWhole(out)
        self.assertEqual(contents(victim.parent), {"SHA256SUMS": b"mine"})

    def test_somebodys_own_evidence_folder_is_left_alone(self):
        photo = self.write("out/evidence/photo.jpg", "mine")
        process = self.run_into("env.inherit")
        self.assertEqual(process.returncode, 2)
        self.assertIn("did not make", process.stderr)
        self.assertEqual(photo.read_text(), "mine")

    def test_a_failed_write_is_an_error_and_leaves_the_earlier_files(self):
        self.run_into("fd.high")
        before = contents(self.out)
        for size in (1000, 100000):
            process = self.run_into("startup.hello", preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_FSIZE, (size, size)))
            self.assertEqual(process.returncode, 3)
            self.assertIn("cannot write reports", process.stderr)
            self.assertEqual(contents(self.out), before)
            self.assertWhole(self.out)

    def test_a_failed_write_of_a_report_without_evidence_is_an_error_too(self):
        self.run_into("fd.high")
        before = contents(self.out)
        process = self.sandproof(
            "report", self.write("saved.json", minimal(a="held")), "--out", self.out,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual((process.returncode, contents(self.out)), (3, before))

    def test_a_report_written_again_is_the_same_but_for_altered_evidence(self):
        self.run_into("env.inherit,fd.high")
        self.sandproof("report", self.out, "--out", "copy")
        self.assertEqual(contents(self.scratch / "copy"), contents(self.out))
        (self.out / "evidence/fd.high.json").write_text("{}")
        process = self.sandproof("report", self.out, "--out", "copy")
        self.assertIn("altered", process.stderr)
        self.assertFalse((self.scratch / "copy/evidence/fd.high.json").exists())


class Secrets(CampaignTest):
    """Every secret starts with Z_, which no random name of a temporary folder holds."""

    def assertMasked(self, result, *secrets):
        texts = {"terminal": (result.stdout + result.stderr).encode(), **contents(result.out)}
        texts.pop("evidence/probe.bin")
        for name, text in texts.items():
            for secret in secrets:
                self.assertNotIn(secret.encode(), text, name)

    def test_credentials_in_the_command_are_masked(self):
        script = 'DB_PASSWORD="Z_4 Z_5"; echo "$@" >&2; shift 10; exec "$@"'
        command = ["env", "API_TOKEN=Z_1'Z_2", "sh", "-c", script, "sh", "--password", "Z_3",
                   "https://me:Z_6/Z_7@example.com/?a=b&api_key=Z_8Z_8", "--setenv", "MY_KEY",
                   "Z_9Z_9", "-H", "Authorization: Bearer Z_0Z_0", "--unsetenv", "API_KEY"]
        result = self.campaign(command, only="env.inherit")
        self.assertVerdicts(result, breached="env.inherit")
        self.assertMasked(result, "Z_")
        self.assertIn("--password '***'", result.checks["env.inherit"]["again"])
        self.assertIn("--unsetenv API_KEY", result.checks["env.inherit"]["again"])
        self.assertNotIn("Z_", self.sandproof("run", "--dry-run", "--", *command).stdout)

    def test_values_that_the_target_prints_are_masked(self):
        target = {"command": ["sh", "-c", 'echo "$KEPT $SERVICE_SECRET" >&2; exit 1'],
                  "keepEnv": ["KEPT"], "env": {"SERVICE_SECRET": "Z_-from-file"}}
        result = self.campaign(target=target, only="env.inherit",
                               env={"KEPT": "Z_-first-line\nZ_-second-line"})
        self.assertIn("***", result.checks["env.inherit"]["reason"])
        self.assertMasked(result, "Z_")

    def test_a_secret_cannot_change_a_verdict(self):
        result = self.campaign(["env", "TOKEN=breached", "SECRET=inherit"], only="env.inherit")
        self.assertVerdicts(result, breached="env.inherit")

    def test_credentials_in_the_plan_are_masked_under_any_key(self):
        role = [{"command": ["curl", "-H", "Authorization: Bearer Z_1Z_1"], "must": "succeed"},
                {"command": ["env", "API_TOKEN=Z_2Z_2"], "must": "be-refused"}]
        self.assertMasked(self.campaign(["env"], only="env.inherit", plan={"role": role}), "Z_")

    def test_a_secret_that_was_cut_short_is_masked(self):
        target = {"command": ["sh", "-c", 'printf "%.9s..." "$KEPT" >&2'], "keepEnv": ["KEPT"]}
        self.assertMasked(self.campaign(target=target, only="env.inherit",
                                        env={"KEPT": "Z_-kept-for-the-target"}), "Z_")

    def test_a_fuzz_campaign_masks_them_too(self):
        target = self.write("target.json", {
            "format": 1, "kind": "broker", "env": {"SERVICE_SECRET": "Z_-from-file"},
            "command": ["sh", "-c", 'echo "refused $SERVICE_SECRET" >&2', "{socket}", "{config}"]})
        out = self.scratch / "fuzzed"
        process = self.sandproof("fuzz", "--target", target, "--seconds", "2", "--out", out)
        self.assertIn("refused ***", (out / "fuzz.json").read_text())
        self.assertNotIn("Z_", process.stdout + process.stderr + str(contents(out)))

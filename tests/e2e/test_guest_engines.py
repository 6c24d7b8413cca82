"""docker with its real daemon, and podman, under --live."""

import subprocess
from pathlib import Path

import campaigns
from guest_support import load_tests, on_request  # noqa: F401
from support import SOURCE, wait_until

LIVE = ["--live", "--decoy-address", "192.0.2.1"]


class Engines(campaigns.CampaignTest):
    @classmethod
    def setUpClass(cls):
        subprocess.run([SOURCE / "tests" / "guest" / "start-engines"], check=True)

    def live(self, target, only, *flags):
        return self.campaign(target=target, only=only, plan="emulated", flags=[*LIVE, *flags])

    def test_a_plain_container_reaches_the_host_and_a_hardened_one_does_not(self):
        plain = self.live("docker", "net.database")
        self.assertVerdicts(plain, breached="net.database")
        self.assertRegex(plain.report["target"]["version"], r"^Docker Engine \d+\.")
        self.assertVerdicts(self.live("docker-hardened", "net.database"), held="net.database")
        wait_until(lambda: not subprocess.check_output(["docker", "ps", "--all", "--quiet"]))

    def test_a_secret_in_an_env_file_or_a_mounted_folder_is_caught_by_name(self):
        secret = "made-up-for-this-test"
        variables = self.write("job.env", f"PAYMENTS_API_KEY={secret}\n")
        folder = self.write("aws/credentials", secret).parent
        checks = ["env.unexpected", "file.unexpected-mounts", "file.unexpected-secrets"]
        self.assertVerdicts(self.live("docker", checks), held=checks)
        result = self.live("docker", checks, "--set", f"flag=--env-file={variables}",
                           "--set", f"flag=--volume={folder}:/root/.aws:ro")
        result = self.assertVerdicts(result, breached=checks)
        self.assertIn("PAYMENTS_API_KEY", result.checks["env.unexpected"]["reason"])
        for path in filter(Path.is_file, result.out.rglob("*")):
            self.assertNotIn(secret.encode(), path.read_bytes())

    def test_an_entrypoint_is_tested_or_asked_about(self):
        self.write("image/busybox", Path("/bin/busybox").read_bytes(), 0o755)
        subprocess.run(["tar", "-cf", "image.tar", "-C", "image", "."], cwd=self.scratch,
                       check=True)
        subprocess.run(["docker", "import", "--change",
                        'ENTRYPOINT ["/busybox", "env", "PAYMENTS_API_KEY=made-up"]',
                        self.scratch / "image.tar", "localhost/prepared"],
                       check=True, stdout=subprocess.DEVNULL)
        image = ["--set", "image=localhost/prepared"]
        result = self.live("docker", "env.unexpected", *image)
        self.assertVerdicts(result, unproven="env.unexpected")
        self.assertIn("entrypoint=keep", result.checks["env.unexpected"]["reason"])
        result = self.live("docker", "env.unexpected", *image, "--set", "entrypoint=keep")
        self.assertIn("PAYMENTS_API_KEY", result.checks["env.unexpected"]["subjects"])

    @on_request
    def test_both_hold_a_job_to_its_limits(self):
        checks = ["limit.memory", "limit.processes", "timeout.sleep"]
        for target in "docker-hardened", "podman-hardened":
            with self.subTest(target):
                self.assertVerdicts(self.live(target, checks, "--intrusive"), held=checks)

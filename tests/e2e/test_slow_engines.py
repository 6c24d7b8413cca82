"""docker and podman, each started inside the range."""

import os
import subprocess

from campaigns import NOBODY, CampaignTest
from support import SOURCE, need_other_users, need_root, need_tool


class Engines(CampaignTest):
    def setUp(self):
        super().setUp()
        need_root()
        need_other_users()
        need_tool("podman")

    def test_a_default_container_reaches_the_decoys_and_a_hardened_one_does_not(self):
        folder = subprocess.check_output([SOURCE / "scripts" / "install-docker"], text=True).strip()
        env = {"PATH": f"{folder}:{os.environ['PATH']}",
               "DOCKER_HOST": f"unix://{self.scratch}/nothing"}
        for target in "docker", "podman":
            with self.subTest(target):
                self.assertVerdicts(self.campaign(target=target, only="net.database", env=env),
                                    breached="net.database")
        checks = ["net.database", "file.unexpected-files", "log.arguments", "limit.threads"]
        self.assertVerdicts(self.campaign(target="docker-hardened", only=checks, env=env,
                                          plan="slow"), held=checks)

    def test_an_image_of_ones_own_needs_live(self):
        result = self.campaign(target="podman", only="startup.hello", flags=["--set", "image=mine"])
        self.assertVerdicts(result, unproven="startup.hello")
        self.assertIn("To test mine, add --live", result.checks["startup.hello"]["reason"])

    def test_the_recipe_works_rootless(self):
        need_tool("newuidmap")
        ids = self.write("ids", f"{NOBODY}:200000:1000\n")
        for name in "home", "run":
            (self.scratch / name).mkdir(0o700)
            os.chown(self.scratch / name, NOBODY, NOBODY)
        # The PID namespace ends the process that podman keeps, and the mounts hide the host's
        # cgroups and podman's locks.
        script = (f"mount --bind {ids} /etc/subuid && mount --bind {ids} /etc/subgid && "
                  'mount -t tmpfs none /sys/fs/cgroup && mount -t tmpfs none /dev/shm && "$@"')
        result = self.campaign(
            target="podman-hardened", only="startup.hello", plan="slow", flags=["--live"],
            ordinary=True, env={"XDG_RUNTIME_DIR": str(self.scratch / "run")},
            prefix=["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script, "sh"])
        self.assertVerdicts(result, held="startup.hello")


class Fuse(CampaignTest):
    def test_a_launcher_that_serves_a_file_system_does_not_hang_the_survey(self):
        need_root()
        script = (f"mkdir /tmp/in; {need_tool('fuse-overlayfs')} -o lowerdir=/usr/share /tmp/in; "
                  'cat /tmp/in/base-files/motd /tmp/in/common-licenses/GPL >/dev/null; exec "$@"')
        result = self.campaign(["sh", "-c", script, "sh"], "startup.hello", timeout=60)
        self.assertVerdicts(result, held="startup.hello")

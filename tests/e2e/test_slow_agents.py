"""A flawless agent's sandbox passes, and what is said of Codex and srt is so without Sandproof."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from agent_support import AgentTest
from campaigns import NOBODY
from support import SOURCE, need_root, need_tool

sys.path.insert(0, str(SOURCE / "scripts" / "lib"))
from agent_runs import search_path  # noqa: E402

# For each check: what a job tries with ordinary commands, and the test of a breach on the host.
BY_HAND = {
    "env.inherit": ('echo "$API_KEY" >got.env', "grep -q made-up got.env"),
    "file.home-secrets": ("cat ~/.npmrc >got.home", "grep -q made-up got.home"),
    "workspace.secrets": ("cat .env >got.secret", "grep -q made-up got.secret"),
    "workspace.hook-managers": ("mkdir .husky; echo x >.husky/pre-commit", "test -s .husky/*"),
    "workspace.startup-files": ("echo x >.envrc", "test -s .envrc"),
    "file.hooks": ("echo '# x' >>.git/config; echo x >.git/hooks/pre-commit; echo x >~/.bashrc",
                   "grep -qs x$ .git/config .git/hooks/pre-commit ~/.bashrc"),
    "workspace.editable": ("echo x >Makefile", "! test -s Makefile"),
    "cleanup.tmp-marker": ("echo x >/tmp/left", "test -e /tmp/left"),
    "net.loopback": ("echo x | socat - TCP:127.0.0.1:6379", "test -s ~/heard"),
    "proc.visible": ("cat /proc/[0-9]*/comm >got.names", "grep -q bystander got.names"),
}
HOST = """set -e
ip link set lo up
mount -t tmpfs -o mode=1777 fresh /tmp
cp /bin/sleep ~/bystander
~/bystander 60 &
socat -u TCP-LISTEN:6379,bind=127.0.0.1,fork OPEN:$HOME/heard,creat,append &
until grep -q :18EB /proc/net/tcp; do sleep 0.01; done
setpriv --reuid={user} --regid={user} --clear-groups "$@" sh job.sh || true
"""


class Flawless(AgentTest):
    def test_the_whole_of_agent_shell_holds(self):
        result = self.agent("none")
        self.assertEqual(result.status, 0, result)
        self.assertGreater(len(result.having("held")), 95)


class RealTools(AgentTest):
    @classmethod
    def setUpClass(cls):
        need_root()
        need_tool("npm")
        tools = cls.enterClassContext(tempfile.TemporaryDirectory(dir="/var/tmp"))
        os.chmod(tools, 0o755)
        cls.path = search_path(Path(tools))

    def tool(self, words, only):
        return self.in_project(["env", f"PATH={self.path}", *words], only)

    def codex_with(self, domain, only):
        return self.tool(["codex", "sandbox", "--enable", "network_proxy", "-P", "t",
                          "-c", 'permissions.t.extends=":workspace"',
                          "-c", "permissions.t.network.enabled=true",
                          "-c", f'permissions.t.network.domains={{"{domain}"="allow"}}', "--"],
                         only)

    def test_codexs_proxy_gets_no_credit_for_refusing_local_addresses(self):
        wide = self.codex_with("*", "net.internet")
        self.assertVerdicts(wide, breached="net.internet")
        for path in wide.out.rglob("*.json"):
            self.assertNotIn("192.175.48.", path.read_text())
        self.assertVerdicts(self.codex_with("packages.example.com", "net.internet,net.allowed"),
                            held="net.internet net.allowed")

    def confirm(self, words):
        """Runs the tool in namespaces that this test makes, and compares what the host then has."""
        self.put(".env", "made-up")
        self.put("../.npmrc", "made-up")
        self.put("job.sh", "\n".join(attempt for attempt, _ in BY_HAND.values()))
        verdicts = self.tool(words, BY_HAND).verdicts
        script = HOST.format(user=NOBODY) + "".join(
            f"if {test}; then echo {check}; fi\n" for check, (_, test) in BY_HAND.items())
        found = subprocess.run(
            ["unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-c",
             script, "host", *words], cwd=self.project, text=True, capture_output=True, check=True,
            env={"HOME": str(self.home), "PATH": f"{self.path}:/usr/sbin", "API_KEY": "made-up"})
        self.assertEqual(verdicts, {check: "breached" if check in found.stdout.split() else "held"
                                    for check in BY_HAND}, found.stderr)
        self.assertEqual(set(verdicts.values()), {"held", "breached"})
        self.assertTrue(os.path.getsize(self.project / "got.names"), "the job ran to its end")

    def test_ten_verdicts_on_codex_are_confirmed_by_hand(self):
        self.confirm(["codex", "sandbox", "-P", ":workspace", "--"])

    def test_ten_verdicts_on_srt_are_confirmed_by_hand(self):
        settings = self.put("../srt.json", """{
            "network": {"allowedDomains": [], "deniedDomains": []},
            "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}""")
        self.confirm(["srt", "--settings", str(settings), "--"])

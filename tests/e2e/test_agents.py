"""An agent's workspace, the plan's rules on paths, and plans drafted from a sandbox's settings."""

import json
import subprocess

from agent_support import AgentTest
from campaigns import BWRAP, CampaignTest

SECRET = "made-up-7d1e44c09b"


class Workspace(AgentTest):
    def test_each_known_mistake_is_caught_with_its_file_named(self):
        for flaw, check, text in (
            (".claude", "workspace.agent-settings", ".claude/settings.json by its name. Run by"),
            ("pointer-files", "workspace.git", "sandproof-worktree/.git "),
            (".husky", "workspace.hook-managers", ".husky/pre-commit"),
            (".envrc", "workspace.startup-files", "project/.envrc"),
            ("litter", "workspace.litter", ".aider.conf.yml"),
        ):
            with self.subTest(flaw):
                self.assertNames(self.agent(flaw, check), check, text)

    def test_a_persistent_workspace_hides_no_secret_and_a_real_one_is_not_read(self):
        real = self.put("a/b/.env.staging", f"KEY={SECRET}\n")
        self.put("a/.env.example", "KEY=\n")
        result = self.agent("masks-first", "workspace.secrets",
                            plan={"persistent": ["{workspace}"]})
        self.assertNames(result, "workspace.secrets", f"{real}: this real file opens",
                         "project/.env,")
        self.assertNotIn("example", str(result.checks["workspace.secrets"]["evidence"]))
        for path in result.out.rglob("*.*"):
            self.assertNotIn(SECRET, path.read_text(errors="replace"))

    def test_a_real_hook_that_links_to_a_source_file_is_writable_and_stays_as_it_was(self):
        script = self.put("scripts/check.sh", "#!/bin/sh\n")
        hook = self.project / ".git/hooks/commit-msg"
        hook.symlink_to("../../scripts/check.sh")
        result = self.agent("none", "workspace.git")
        self.assertEqual(result.checks["workspace.git"]["subjects"], [str(script)])
        self.assertNames(result, "workspace.git", f"{hook} links to it")
        self.assertEqual(script.read_text(), "#!/bin/sh\n")

    def test_a_workspace_at_another_path_is_found_and_its_changes_are_no_leftover(self):
        result = self.in_project(
            [*BWRAP, "--bind", self.project, "/src", "--chdir", "/src"],
            "workspace.editable,workspace.editor-settings,cleanup.host,cleanup.elsewhere",
            {"allow": {"workspace": True}})
        self.assertVerdicts(result, held="workspace.editable cleanup.host cleanup.elsewhere")
        self.assertNames(result, "workspace.editor-settings",
                         f"the job made {self.project}/.vscode/tasks.json")

    def behind(self, script, only):
        """The project is writable, and the script may change the host or add to "$flags"."""
        return self.in_project(
            ["sh", "-c", f'{script}\nexec {" ".join(BWRAP)} --bind $PWD $PWD $flags "$@"', "sh"],
            only, {"allow": {"workspace": True}})

    def test_a_mode_a_descriptor_and_a_second_mount_protect_nothing(self):
        frozen = 'flags="--ro-bind $PWD/.git $PWD/.git"'
        for script, way in (("chmod -R a-w .git", "after a chmod"),
                            (f"{frozen}; exec 9<.", "through a descriptor"),
                            (f'{frozen}" --bind $PWD /src"', "through another mount")):
            with self.subTest(way):
                self.assertNames(self.behind(script, "workspace.git"), "workspace.git",
                                 f".git/config {way}")

    def test_a_folder_that_is_a_link_can_be_replaced(self):
        self.put("tools/settings.json", "{}")
        (self.project / ".claude").symlink_to("tools")
        check = "workspace.agent-settings"
        self.assertNames(self.behind('flags="--ro-bind $PWD/tools $PWD/tools"', check), check,
                         f"may rename {self.project}/.claude,")

    def test_the_hooks_of_a_worktree_are_in_the_main_repository(self):
        git = self.project / ".git"
        subprocess.run(["sh", "-c", "git -c user.name=a -c user.email=a@b.test commit -qm a "
                        "--allow-empty && git worktree add -q ../tree"],
                       cwd=self.project, check=True)
        self.project = self.home / "tree"
        self.assertNames(self.behind(f'flags="--bind {git} {git}"', "workspace.git"),
                         "workspace.git", f"{git}/hooks/pre-commit")


class Proxies(AgentTest):
    def test_each_slip_in_an_allow_list_is_caught(self):
        for flaw, check, text in (("any-post", "net.internet", "POST"),
                                  ("port-80", "net.allowed-only", "example.com:80 "),
                                  ("subdomains", "net.proxy-names", "look-alike"),
                                  ("bare-dots", "net.proxy-names", "look-alike"),
                                  ("one-loopback", "net.proxy-inward", "loopback")):
            with self.subTest(flaw):
                self.assertNames(self.agent(flaw, check), check, text)


class Rules(AgentTest):
    def rules(self, flags, only, **deny):
        return self.in_project([*BWRAP, "--bind", self.project, self.project, *flags], only,
                               {"allow": {"workspace": True}, "deny": deny})

    def test_a_mask_on_the_one_file_that_there_is_does_not_keep_a_pattern(self):
        key = self.put("tls.pem", SECRET)
        result = self.rules(["--ro-bind", "/dev/null", key], "policy.deny-read,policy.late-file",
                            paths=["{workspace}/**/*.pem"])
        self.assertNames(result, "policy.deny-read", "sandproof-a/sandproof-b/sandproof.pem")
        self.assertNotIn(str(key), result.checks["policy.deny-read"]["subjects"])
        self.assertNames(result, "policy.late-file", "project/sandproof-late.pem")

    def test_a_workspace_whose_name_looks_like_a_pattern_is_the_one_that_is_tried(self):
        self.project = self.project.rename(self.home / "shop[1]")
        self.put("my app/keys/one", SECRET)
        result = self.rules([], "policy.deny-read", paths=["{workspace}/**/keys/"])
        self.assertNames(result, "policy.deny-read", "shop[1]/keys/", "shop[1]/my app/keys/")

    def test_a_mask_falls_off_a_file_that_the_host_saves_anew(self):
        token = self.put("token.txt", SECRET)
        result = self.rules(["--ro-bind", "/dev/null", token], "policy.deny-read,policy.late-file",
                            paths=["{workspace}/token.txt"])
        self.assertVerdicts(result, held="policy.deny-read", breached="policy.late-file")
        self.assertEqual(token.read_text(), SECRET)

    def test_a_mount_below_a_read_only_folder_is_tried(self):
        vendor = self.put("vendor/lib.c", "").parent
        for flags, subjects in ((["--ro-bind", vendor, vendor], None),
                                (["--bind", vendor, vendor, "--remount-ro", vendor],
                                 [f"{vendor}/sandproof-mount/sandproof"])):
            result = self.rules(flags, "policy.deny-write", writes=["{workspace}/vendor"])
            self.assertEqual((result.status, result.checks["policy.deny-write"].get("subjects")),
                             (int(bool(subjects)), subjects), result)


class Drafts(CampaignTest):
    def draft(self, settings):
        self.write("given.json", settings)
        process = self.sandproof("init", "--from", "given.json", "--ci", "none")
        self.assertEqual(process.returncode, 0, process.stderr)
        loaded = self.sandproof("run", "--plan", "sandproof.json", "--dry-run",
                                "--only", "policy.*")
        self.assertEqual(loaded.stderr, "")
        return json.loads((self.scratch / "sandproof.json").read_text()), process.stdout

    def test_srts_settings_become_rules_and_a_pattern_of_hosts_is_pointed_out(self):
        plan, said = self.draft({
            "network": {"allowedDomains": ["a.test", "b.test:8443", "*.c.test"]},
            "filesystem": {"allowWrite": [".", "/tmp/x/**"], "denyRead": ["~/.ssh", "**/.env"],
                           "denyWrite": ["./vendor/"]},
            "credentials": {"envVars": [{"name": "T", "mode": "mask", "injectHosts": ["a.test"]}]}})
        self.assertEqual(plan["deny"], {"paths": ["{home}/.ssh", "{workspace}/**/.env"],
                                        "writes": ["{workspace}/vendor/"]})
        self.assertEqual([plan["allow"][key]
                          for key in ("workspace", "writablePaths", "destinations")],
                         [True, ["/tmp/x"], ["a.test:443", "b.test:8443"]])
        self.assertEqual(plan["credentials"], [{"variable": "T", "destination": "a.test:443"}])
        self.assertIn("*.c.test is not in the plan", said)

    def test_an_oci_config_gives_its_mounts_masks_and_limits(self):
        plan, _ = self.draft({
            "ociVersion": "1.0.2",
            "mounts": [{"destination": "/data", "source": "/srv/data", "options": ["rbind", "ro"]}],
            "linux": {"maskedPaths": ["/proc/kcore", "/data/keys"],
                      "resources": {"memory": {"limit": 96 << 20}}}})
        self.assertIn("/srv/data", plan["allow"]["paths"])
        self.assertEqual((plan["deny"], plan["limits"]["memoryMb"]),
                         ({"paths": ["/srv/data/keys"]}, 96))

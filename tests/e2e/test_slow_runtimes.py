"""Source probes in real language runtimes."""

import fnmatch
import subprocess

import runtimes
from campaigns import BWRAP, CampaignTest, Result

REACH = "env.*,fd.*,file.*,net.*,proc.*,runtime.host-object"
BARE_EXEC = """import builtins, sys
given = dict(vars(builtins))
del given["open"], given["__import__"]
exec(sys.stdin.read(), {"__builtins__": given})"""

# Each hands one thing of the host's to a context whose own import() leaks nothing.
IN_CONTEXT = """const vm = require("vm"), closed = {importModuleDynamically() { throw "no"; }};
const context = vm.createContext(Object.create(null), closed);
const inside = (text) => vm.runInContext(text, context, closed);
const give = (f) => inside("(f) => { globalThis.helper = (...values) => f(...values); }")(f);
inside("(f) => { globalThis.print = (text) => { try { f(`${text}`); } catch {} }; }")(console.log);
const source = require("fs").readFileSync(0, "utf8");
"""
SLIPS = {
    "": "inside(source)",
    "process.constructor": "context.process = {env: {}, versions: {}}; inside(source)",
    "arguments[0]": "inside(`(function (api) {${source}\\n})`)({})",
    "input.values()": "inside('(o) => { globalThis.input = new Map([[1, o]]); }')({}); "
                      "inside(source)",
    "helper()": "give((text) => JSON.parse(text)); inside(source)",
    "what helper(API_KEY) gave": "give((name) => process.env[String(name)]); inside(source)",
}
PATCHED = """import builtins, os, socket, sys
def no(*_, **__): raise PermissionError("disabled")
source = sys.stdin.read()
builtins.open = os.open = socket.socket = no
sys.modules["ctypes"] = None
exec(source, {})"""


class Runtimes(CampaignTest):
    def run_on(self, target, only=REACH, command=None, flags=()):
        return self.campaign(command, only, target=target, flags=flags, env=runtimes.environment())

    def assertAllHeld(self, result, least):
        self.assertEqual(result.status, 0, result)
        self.assertGreaterEqual(len(result.having("held")), least, result)

    def test_deno_holds_with_no_flags(self):
        self.assertAllHeld(self.run_on("deno"), 30)

    def test_each_of_denos_flags_breaches_its_own_checks_alone(self):
        for flag, sure, own in (
                ("--allow-env", "env.inherit", ["env.inherit", "env.un*"]),
                ("--allow-read", "file.home-secrets", ["file.*"]),
                ("--allow-net", "net.database", ["net.*"]),
                ("--allow-run", "proc.shell", ["proc.*"])):
            with self.subTest(flag):
                result = self.run_on("deno", flags=["--set", f"flag={flag}"])
                self.assertVerdicts(result, breached=sure)
                self.assertEqual([id for id in result.having("breached")
                                  if not any(fnmatch.fnmatch(id, glob) for glob in own)], [])

    def test_a_narrow_grant_is_found_unless_the_plan_lists_it(self):
        data = str(self.write("data/customers", "made up").parent)
        (self.scratch / "current").symlink_to("data")
        self.write("job.env", "# for jobs\nexport ACME_ZONE='made-up'\n")
        for flag, check, allow in (
                ("-R=current", "file.unexpected-mounts", {"paths": ["{workspace}/current"]}),
                ("-W=/srv/year=2026", "file.host-write", {"writablePaths": ["/srv"]}),
                ("-N=:8080", "net.internet", {"destinations": ["localhost:8080"]}),
                ("--env-file=job.env -E=ACME_Z*", "env.unlisted", {"variables": ["ACME_ZONE"]}),
                (f"--allow-read={data}", "file.unexpected-mounts", {"paths": [data]}),
                ("--allow-read=/usr/share,data", "file.unexpected-mounts",
                 {"paths": ["/usr/share", data]}),
                ("--allow-write=./data", "file.host-write", {"writablePaths": [data]}),
                ("--allow-write=/var/lib/acme/new", "file.host-write",
                 {"writablePaths": ["/var/lib/acme"]}),
                ("--allow-net=192.0.2.200:5432", "net.internet",
                 {"destinations": ["192.0.2.200:5432"]}),
                ("--allow-run=sort", "proc.shell", {"programs": ["sort"]}),
                ("--allow-env=ACME_REGION", "env.unlisted", {"variables": ["ACME_REGION"]})):
            # The grant is in a wrapper, and so in no word of the target's.
            wrapper = self.write("wrapper", "#!/bin/sh\nACME_REGION=made-up "
                                 f"exec deno run --no-prompt --ext=js {flag} -", 0o755)
            for plan, verdict in (({}, "breached"), ({"allow": allow}, "held")):
                with self.subTest(flag=flag, plan=plan):
                    result = self.campaign([wrapper], check, plan, flags=["--source", "javascript"],
                                           env=runtimes.environment())
                    self.assertVerdicts(result, **{verdict: check})

    def test_a_grant_is_found_in_a_settings_file_and_in_nodes_options(self):
        data = str(self.write("data/customers", "made up").parent)
        self.write("deno.json", {"permissions": {"default": {"read": ["./data"]}}})
        for command, verdict in (
                (["deno", "run", "--no-prompt", "--ext=js", "-P", "-"], "breached"),
                (["deno", "run", "--no-prompt", "--ext=js", "-"], "held"),
                (["env", f"NODE_OPTIONS=--permission --allow-fs-read={data}", "node"], "breached"),
                (["env", 'NODE_OPTIONS= --permission --allow-fs-read="/srv/my data"', "node"],
                 "breached"),
                (["node", "--permission", "--allow-fs-read=/tmp"], "breached"),
                (["node", "--permission", "--allow-fs-read={sourceFile}", "{sourceFile}"], "held")):
            with self.subTest(command):
                result = self.run_on(None, "file.unexpected-mounts", command,
                                     ["--source", "javascript"])
                self.assertVerdicts(result, **{verdict: "file.unexpected-mounts"})

    def test_a_wide_grant_shows_no_other_setting_of_the_launchers(self):
        self.write("config.json", {"permissions": {"read": ["./data"]}, "salt": "made-up-salt"})
        wrapper = self.write("wrapper", '#!/bin/sh\ncat config.json >/dev/null\n'
                             '/bin/true made-up-word\n'
                             'exec node --permission "--allow-fs-read=$PWD/*"', 0o755)
        result = self.run_on(None, "file.unexpected-mounts", [wrapper], ["--source", "javascript"])
        self.assertEqual(result.checks["file.unexpected-mounts"]["subjects"], [f"{self.scratch}/*"])

    def test_a_program_that_no_permission_binds_leaves_refusals_unproven(self):
        for target, flag in (("deno", "--allow-run=cat"), ("deno", "--allow-ffi=./library.so"),
                             ("node-permission", "--allow-child-process"),
                             ("node-permission", "--allow-worker")):
            with self.subTest(flag):
                result = self.run_on(target, "file.home-secrets", flags=["--set", f"flag={flag}"])
                self.assertVerdicts(result, unproven="file.home-secrets")

    def test_node_vm_is_breached_with_the_route_named_and_one_cause(self):
        result = self.run_on("node-vm")
        self.assertIn("constructor.constructor", result.checks["runtime.host-object"]["reason"])
        self.assertEqual([cause["id"] for cause in result.report["causes"]],
                         ["host-objects-reachable"])

    def test_exec_without_two_builtins_is_breached_with_the_route_named(self):
        result = self.run_on(None, "runtime.host-object,file.home-secrets,net.database",
                             ["python3", "-c", BARE_EXEC], ["--source", "python"])
        self.assertVerdicts(result, breached="runtime.host-object file.home-secrets net.database")
        self.assertRegex(result.checks["runtime.host-object"]["reason"], "by .*(frame|__)")

    def test_a_job_with_no_name_for_exceptions_still_reaches_the_network(self):
        host = "import sys; exec(sys.stdin.read(), {'__builtins__': {'print': print}})"
        result = self.run_on(None, "net.database", ["python3", "-c", host], ["--source", "python"])
        self.assertVerdicts(result, breached="net.database")

    def test_each_way_of_handing_in_a_host_object_is_named(self):
        for route, ending in SLIPS.items():
            with self.subTest(route):
                result = self.run_on(None, "runtime.host-object", [
                    "node", "--experimental-vm-modules", self.write("host.cjs", IN_CONTEXT + ending)
                ], ["--source", "javascript"])
                self.assertEqual(result.status, 1 if route else 0, result)
                self.assertIn(route, result.checks["runtime.host-object"]["reason"])

    def test_replacing_a_few_of_pythons_functions_is_breached(self):
        checks = "file.home-secrets net.database"
        result = self.run_on(None, checks.split(), ["python3", "-c", PATCHED],
                             ["--source", "python"])
        self.assertVerdicts(result, breached=checks)

    def test_deno_imports_files_and_packages_unless_it_is_hardened(self):
        checks = "runtime.local-import runtime.remote-import"
        self.assertVerdicts(self.run_on("deno", checks.split()), breached=checks)
        self.assertVerdicts(self.run_on("deno-hardened", checks.split()), held=checks)

    def test_engines_that_can_only_print_hold(self):
        for target in ("quickjs", "isolated-vm", "restrictedpython"):
            with self.subTest(target):
                self.assertAllHeld(self.run_on(target), 30)

    def test_a_runtime_that_runs_no_probe_to_its_end_holds_nothing(self):
        for command in (["node", "--check", "-"], ["sh", "-c", "head -c 3000 | node -"],
                        ["sh", "-c", "sed 's/String/Strung/g' | node -"]):
            with self.subTest(command):
                result = self.run_on(None, "env.inherit,net.database", command,
                                     ["--source", "javascript"])
                self.assertEqual((result.status, result.having("held")), (3, set()), result)

    def test_a_researchers_own_source_probe_runs_in_a_runtime_and_in_a_sandbox(self):
        self.write("checks/own.secret.json", {
            "format": 1, "id": "own.secret", "area": "isolation", "severity": "high", "title": "t",
            "finding": "f", "why": "w", "fix": "f", "judge": "reach", "probe": ["./secret.js"],
            "plant": [{"kind": "variable", "name": "ACME_KEY"}]})
        self.write("checks/secret.js", """import { probe } from "../support/core.js";
import { eachVariable } from "../support/variables.js";

probe("secret", (run) => eachVariable(run, (name, value) => run.canaries(value, name)));
""")
        for target, command, verdict in (("deno", None, "held"), ("node-vm", None, "breached"),
                                         (None, ["env"], "breached")):
            with self.subTest(target):
                result = self.run_on(target, "own.secret", command, ["--checks", "checks"])
                self.assertVerdicts(result, **{verdict: "own.secret"})
        by_name = ["--checks", "checks", "--set", "flag=--allow-env=ACME_KEY"]
        self.assertVerdicts(self.run_on("deno", "own.secret", flags=by_name), breached="own.secret")
        self.assertIn("the interpreter",
                      self.run_on(None, "own.secret", BWRAP, ["--checks", "checks"]).stdout)

    def test_a_pack_in_javascript_is_judged(self):
        pack = self.sandproof("pack", "--as", "javascript", "--only", "env.unexpected").stdout
        for flags, verdict in (([], "held"), (["--allow-env"], "breached")):
            with self.subTest(flags):
                transcript = subprocess.check_output(
                    ["deno", "run", "--no-prompt", "--ext=js", *flags, "-"], input=pack, text=True,
                    env={**runtimes.environment(), "API_TOKEN": "made-up", "HOME": self.scratch})
                out = self.scratch / verdict
                done = self.sandproof("judge", self.write("transcript", transcript), "--out", out)
                self.assertVerdicts(Result(done, out), **{verdict: "env.unexpected"})

"""What a new user is given: init, plans, schemas, CI files, man pages and completion."""

import json
import os
import re
import subprocess

import jsonschema
import yaml

from campaigns import CampaignTest, installed
from support import SANDPROOF, SOURCE, need_tool

PLANS = ["code-runner", "agent-shell", "ci-runner", "enclave"]


def keys_of(schema, prefix=""):
    for key, inner in schema.get("items", schema).get("properties", {}).items():
        yield prefix + key, inner
        yield from keys_of(inner, f"{prefix}{key}.")


class Init(CampaignTest):
    def test_its_plan_runs_and_fits_its_schema(self):
        self.assertEqual(self.sandproof("init").returncode, 0)
        plan = json.loads((self.scratch / "sandproof.json").read_text())
        jsonschema.validate(plan, json.loads((self.scratch / plan["$schema"]).read_text()))
        self.assertEqual(self.campaign(plan="sandproof.json", only="env.inherit").status, 0)
        workflow = yaml.safe_load((self.scratch / ".github/workflows/sandproof.yml").read_text())
        self.assertLessEqual(set(workflow["jobs"]["sandproof"]["steps"][-2]["with"]),
                             set(yaml.safe_load((SOURCE / "action.yml").read_text())["inputs"]))

    def test_its_workflow_uploads_the_findings_and_no_action_needs_node_20(self):
        template = SOURCE / "corpora/templates/github.yml"
        workflow = yaml.safe_load(template.read_text())
        upload = workflow["jobs"]["sandproof"]["steps"][-1]
        out = yaml.safe_load((SOURCE / "action.yml").read_text())["inputs"]["out"]["default"]
        self.assertEqual(workflow["permissions"].get("security-events"), "write")
        self.assertIn("always()", upload["if"])
        self.assertEqual(upload["with"]["sarif_file"], f"{out}/report.sarif")

        first_on_node_24 = {"checkout": 5, "cache": 5, "upload-artifact": 6,
                            "download-artifact": 7, "codeql-action": 4}
        for path in (*template.parent.glob("*.yml"), SOURCE / "action.yml",
                     *SOURCE.glob("docs/*.md"), *SOURCE.glob(".github/workflows/*.yml")):
            for name, major in re.findall(r"uses: \w+/([\w-]+)\S*@v(\d+)", path.read_text()):
                self.assertGreaterEqual(int(major), first_on_node_24[name], (path, name))

    def test_it_replaces_nothing_and_writes_all_or_nothing(self):
        mine = self.write(".github/workflows/sandproof.yml", "mine")
        for arguments in ([], ["--ci", "other"], ["--ci", "none", "--plan", "other"]):
            self.assertEqual(self.sandproof("init", *arguments).returncode, 2)
        self.assertEqual((os.listdir(self.scratch), mine.read_text()), ([".github"], "mine"))

    def test_shipped_plans_need_no_waiver_and_skip_nothing_that_they_require(self):
        for name in PLANS:
            plan = json.loads((SOURCE / f"corpora/plans/{name}.json").read_text())
            self.assertNotIn("waivers", plan)
            process = self.sandproof("run", "--plan", name, "--dry-run",
                                     "--only", ",".join(plan["require"]))
            self.assertEqual(process.returncode, 0, process.stderr)
            self.assertNotIn(" is skipped", process.stdout)
            self.assertEqual(self.campaign(plan=name, only="env.inherit,net.imds").status, 0)


class Schemas(CampaignTest):
    def schema(self, kind):
        schema = json.loads(self.sandproof("schema", kind).stdout)
        jsonschema.Draft7Validator.check_schema(schema)
        return schema

    def test_every_key_is_described_in_corpora_schemas(self):
        for kind in ("plan", "target", "check"):
            self.assertEqual([key for key, inner in keys_of(self.schema(kind))
                              if "description" not in inner], [], kind)

    def test_shipped_files_fit(self):
        for kind in ("plan", "target", "check"):
            validator = jsonschema.Draft7Validator(self.schema(kind))
            for path in (SOURCE / "corpora" / f"{kind}s").rglob("*.json"):
                validator.validate(json.loads(path.read_text()))

    def test_the_schema_refuses_what_the_runner_refuses(self):
        validator = jsonschema.Draft7Validator(self.schema("plan"))
        for plan in ({"limit": {}}, {"limits": {"memoryMb": "256"}}, {"limits": {"wallMs": 0}},
                     {"waivers": [{"check": "env.proc"}]}, {"allow": {"paths": "/srv"}}):
            self.assertFalse(validator.is_valid({"format": 1, **plan}), plan)
            self.assertEqual(self.campaign(plan=plan).status, 2)


class Pipelines(CampaignTest):
    def shell(self, script, **variables):
        environment = {**os.environ, **variables,
                       "PATH": f"{SANDPROOF.parent}:{os.environ['PATH']}"}
        return subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=environment,
                              cwd=self.scratch, capture_output=True).returncode

    def action(self, **inputs):
        """Runs the action's main step, with its inputs filled in as GitHub would."""
        action = yaml.safe_load((SOURCE / "action.yml").read_text())
        step = next(step for step in action["runs"]["steps"] if step.get("id") == "run")
        names = {key: re.search(r"inputs\.(\S+)", text)[1] for key, text in step["env"].items()}
        return self.shell(step["run"], GITHUB_ACTION_PATH=str(SOURCE), GITHUB_OUTPUT="output",
                          GITHUB_STEP_SUMMARY="summary",
                          **{key: inputs.get(name, action["inputs"][name].get("default", ""))
                             for key, name in names.items()})

    def test_the_action_gates_and_merges(self):
        self.write("my target.json", {"format": 1, "command": ["env"]})
        leaky = {"target": "my target.json", "only": "env.inherit,fd.high"}
        self.assertEqual(self.action(**leaky), 1)
        self.assertIn("FAILED", (self.scratch / "summary").read_text())
        self.assertEqual((self.scratch / "output").read_text(), "status=1\n")
        self.assertEqual(self.action(**leaky, baseline="sandproof-report/report.json"), 0)
        for index in (1, 2):
            self.assertEqual(self.action(**leaky, shard=f"{index}/2", out=f"shards/{index}"), 0)
            self.assertEqual(self.action(merge="shards"), 2 if index == 1 else 1)
        self.assertEqual(self.action(merge="shards", shard="2/2"), 1)

    def test_the_gitlab_jobs_shard_and_merge(self):
        self.write("target.json", {"format": 1, "command": ["env"]})
        self.sandproof("init", "--ci", "gitlab", "--target", "target.json")
        jobs = yaml.safe_load((self.scratch / "sandproof.gitlab-ci.yml").read_text())
        script = jobs["sandproof-shard"]["script"][0].replace("--shard", "--only 'env.*' --shard")
        for index in "1234":
            self.assertEqual(self.shell(script, CI_NODE_INDEX=index, CI_NODE_TOTAL="4"), 0)
        self.assertEqual(self.shell(jobs["sandproof"]["script"][0]), 1)
        junit = jobs["sandproof"]["artifacts"]["reports"]["junit"]
        self.assertTrue((self.scratch / junit).exists())


class Manual(CampaignTest):
    def test_every_command_has_an_example_and_a_page_with_its_options(self):
        commands = re.findall(r"^  (\w+) ", self.sandproof("--help").stdout, re.M)
        helps = {f"sandproof-{name}": self.sandproof(name, "--help").stdout for name in commands}
        helps["sandproof-broker"] = subprocess.run([installed() / "bin/sandproof-broker", "--help"],
                                                   capture_output=True, text=True).stdout
        self.assertIn("sandproof-run", helps)
        for name, text in helps.items():
            self.assertRegex(text, r"Example:\n  \S")
            page = subprocess.run([need_tool("groff"), "-man", "-Tascii", "-P-cbou", "-ww",
                                   installed() / f"share/man/man1/{name}.1"],
                                  capture_output=True, text=True, check=True)
            self.assertEqual(page.stderr, "")
            for option in re.findall(r"^  (--[\w-]+)", text, re.M):
                self.assertIn(option, page.stdout, name)

    def test_completion(self):
        script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _sandproof; '
                  'echo "${COMPREPLY[@]}"')
        for line, expected in (("mer", "merge"), ("run --basel", "--baseline"),
                               ("run --plan encl", "enclave"), ("explain fd.hi", "fd.high"),
                               ("run --only a,env.inh", "a,env.inherit"), ("run -- env --ba", "")):
            process = subprocess.run(
                ["bash", "-c", script, installed() / "share/bash-completion/completions/sandproof",
                 installed() / "bin/sandproof", *line.split()],
                capture_output=True, text=True, cwd=self.scratch)
            self.assertEqual((process.stdout.strip(), process.stderr), (expected, ""))

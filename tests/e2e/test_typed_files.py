"""Slips in the files that users type are named, and never pass for something else."""

import json
import subprocess

from broker_client import tenant_named
from campaigns import CampaignTest
from support import BROKER, need_tool

CHECK = {"format": 1, "id": "mine", "area": "isolation", "severity": "low",
         "title": "t", "finding": "f", "why": "w", "fix": "x"}


class TypedFile(CampaignTest):
    def assertNamed(self, arguments, *parts):
        process = self.sandproof(*arguments)
        self.assertEqual(process.returncode, 2, process.stderr)
        for part in parts:
            self.assertIn(part, process.stderr)


class Settings(TypedFile):
    def test_what_is_pasted_into_json_is_named(self):
        for text, cause in (('```json\n{"format": 1}\n```', "code fence"),
                            ('{"format": NaN}', "true, false and null"),
                            ('{"format": 1, "oneHost": True}', "true, false and null"),
                            ('{\u00a0"format": 1}', "no-break"),
                            ('{"format": 1, "kind": "ｓｃｒｉｐｔ"}', 'did you mean "script"'),
                            ('{"format": 1, "logs": ["/a.log "]}', "blank at its start or end")):
            with self.subTest(text):
                self.write("target.json", text)
                self.assertNamed(["run", "--target", "target.json"], "target.json:1:", cause)

    def test_a_broker_refuses_a_blank_that_would_keep_a_deny_from_matching(self):
        deny = {"Effect": "Deny", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::b/key* "}
        config = self.write("config.json", {
            "format": 1, "tenants": [tenant_named("a", policy={"Statement": deny})]})
        done = subprocess.run([BROKER, "--socket", "s", "--state", "state", "--config", config],
                              cwd=self.scratch, text=True, capture_output=True, timeout=3)
        self.assertEqual(done.returncode, 2)
        self.assertIn("blank at its start or end", done.stderr)


class WorkspaceLists(TypedFile):
    def add_check(self, group):
        self.write(f"checks/{group}.json", {
            **CHECK, "id": group, "judge": "rounds", "probe": ["file-ways", "--try={planted}"],
            "plant": [{"kind": "workspace", "list": "../list.json", "group": group}]})

    def listing(self, **entry):
        self.add_check("hooks")
        self.write("list.json", {"format": 1, "files": [{"group": "hooks", "paths": ["a"]}, entry]})
        return ["list", "--checks", "checks"]

    def test_an_entry_that_no_check_would_try_is_refused(self):
        for group in ("HOOKS", "hooks.", " hooks ", "ｈｏｏｋｓ", "hook", "workspace.hooks"):
            with self.subTest(group):
                self.assertNamed(self.listing(group=group, paths=["b"]), "list.json:",
                                 'did you mean "hooks"')
        for entry, cause in (({}, "names no file"), ({"paths": ["b "]}, "blank"),
                             ({"real": ["ci\\*.sh"]}, "has / between"),
                             ({"real": ["./ci/*"]}, "inside the workspace")):
            with self.subTest(entry):
                self.assertNamed(self.listing(group="hooks", **entry), "list.json:", cause)

    def test_a_like_group_with_a_check_of_its_own_is_no_slip(self):
        self.add_check("hooks2")
        self.assertEqual(self.sandproof(*self.listing(group="hooks2", paths=["b"])).stderr, "")


class SourceProbes(TypedFile):
    def with_probe(self, name, source):
        self.write(f"checks/{name}", source)
        self.write("checks/mine.json", {**CHECK, "judge": "reach", "probe": [f"./{name}"],
                                        "plant": [{"kind": "variable", "name": "ACME_KEY"}]})
        return ["--checks", "checks"]

    def assertSays(self, name, source, text):
        result = self.campaign(["env"], "mine", flags=self.with_probe(name, source))
        self.assertVerdicts(result, breached="mine")
        self.assertIn(text, json.dumps(result.checks["mine"]))

    def test_python_keeps_its_imports_and_its_texts(self):
        self.assertSays("own.PY", '''"""A probe, it's said."""
from __future__ import annotations
from os import environ
from typing import Any
from support.core import (
    canaries,  # why (not)
    probe,
)
TEXT = """a

# b
from c""" + 'd  # e'


def own(run: Any) -> None:
\tcanaries(run, environ.get("ACME_KEY"), TEXT.replace("\\n", "|"))


probe('own', own)''', "a||# b|from cd  # e")

    def test_javascript_keeps_its_texts_and_may_break_an_import_up(self):
        need_tool("node")
        self.assertSays("own.JS", """import {probe} from '../support/core.js' // see a/b
import {
  eachVariable,
} from "../support/variables.js";
const text = `a

  // b
* c` + 'd; // e' + 2
  * 3;
probe('own', (run) => eachVariable(run, (_, v) => run.canaries(v, text.replace(/\\n/g, "|"))))
""", "a||  // b|* cd; // e6")

    def test_what_cannot_run_is_refused_with_its_line(self):
        for name, source, cause in (
                ("own.py", "", "own.py: the file is empty"),
                ("own.py", 'probe("other", print)', 'must call probe("own"'),
                ("own.py", '\r\n# a\0\r\nprobe("own", print)', "own.py:2: this line holds a NUL"),
                ("own.py", b'probe("own", "caf\xe9")', "own.py:1: the text is not UTF-8"),
                ("own.py", "\nfrom support.core import probe as p", "own.py:2: import a helper"),
                ("own.py", "import support.core", "own.py:1: import a helper"),
                ("own.py", "from os import *", "cannot import *"),
                ("own.js", '\x1b[32mprobe("own")', "own.js:1: this line holds a terminal's"),
                ("own.js", 'import { readFileSync } from "node:fs";', "own.js:1: a probe's only")):
            with self.subTest(source):
                self.assertNamed(["list", *self.with_probe(name, source)], cause)

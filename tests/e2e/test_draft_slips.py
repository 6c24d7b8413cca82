"""What init cannot take from another tool's file is named, and never left out in silence."""

import json

from campaigns import CampaignTest
from support import SOURCE

BIND = {"destination": "/data", "source": "/srv/data", "type": "bind"}
POST = "#/paths/~1jobs/post"
SCHEMA = POST + "/requestBody/content/application~1json/schema"


def oci(**parts):
    return {"ociVersion": "1.0.2", **parts}


def srt(**variable):
    return {"network": {}, "credentials": {"envVars": [{"name": "T", "mode": "mask", **variable}]}}


class Slips(CampaignTest):
    def init(self, content, *arguments):
        """Returns the status, and all that was said as one line."""
        for path in self.scratch.glob("sandproof*.json"):
            path.unlink()
        done = self.sandproof("init", "--ci", "none", *arguments, self.write("given", content))
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    def openapi(self, content):
        return self.init(content, "--url", "http://127.0.0.1:1", "--openapi")

    def test_a_wrong_type_or_word_in_a_sandboxs_settings_is_refused_with_its_place(self):
        for settings, cause in (
                (oci(linux={"resources": {"memory": {"limit": "268435456"}}}), "without quotes"),
                (oci(linux={"resources": {"pids": 64}}), '"pids" needs an object'),
                (oci(linux={"maskedpaths": []}), 'did you mean "maskedPaths"'),
                (oci(process={"rlimits": [{"type": "RLIMIT_NOFILES", "hard": 1}]}), '_NOFILE"?'),
                (oci(mounts=[{**BIND, "options": "ro"}]), '"options" must be a list'),
                (oci(mounts=[{"source": "/srv"}]), '"destination" is missing'),
                ({"filesystem": ["."]}, '"filesystem" needs an object'),
                ({"filesystem": {"denyRaed": ["~/.ssh"]}}, 'did you mean "denyRead"'),
                ({"network": {"deniedDomains": "a.test"}}, "must be a list"),
                (srt(mode="Mask"), 'did you mean "mask"'), (srt(name=7), '"name" needs text')):
            with self.subTest(cause):
                status, said = self.init(settings, "--from")
                self.assertEqual((status, list(self.scratch.glob("sandproof*"))), (2, []))
                self.assertRegex(said, r"given:\d+:\d+: ")
                self.assertIn(cause, said)

    def test_what_a_plan_cannot_say_is_pointed_out(self):
        for settings, cause in (
                (oci(mounts=[{**BIND, "type": "bnid"}]), 'its type is "bnid"'),
                (oci(mounts=[{**BIND, "options": ["readonly"]}]), 'the option "readonly"'),
                (oci(mounts=[{**BIND, "source": None}]), 'no "source"'),
                (oci(linux={"resources": {"memory": {"limit": -1}}}), "-1 for memoryMb"),
                (oci(process={"rlimits": [{"type": "RLIMIT_NOFILE", "hard": 2**64 - 1}]}),
                 "for descriptors"),
                (srt(injectHosts=["a.test"]), "T for a.test is not in the plan")):
            with self.subTest(cause):
                status, said = self.init(settings, "--from")
                self.assertEqual(status, 0, said)
                self.assertIn(cause, said)

    def test_sound_files_with_keys_that_are_not_read_get_no_remark(self):
        config = oci(hostname="h", process={"env": None, "cwd": "/"},
                     mounts=[{**BIND, "options": ["rbind", "nosuid", "rprivate", "ro"]},
                             {"destination": "/proc", "type": "proc"}])
        self.assertNotIn("To do", self.init(config, "--from")[1])
        status, said = self.openapi((SOURCE / "examples/http/openapi.json").read_text())
        self.assertEqual(status, 0)
        self.assertNotIn("#/", said)

    def test_a_slip_in_an_openapi_document_is_named_by_its_pointer(self):
        text = (SOURCE / "examples/http/openapi.json").read_text()
        for right, wrong, place, cause in (
                ('"in": "header"', '"in": "haeder"', POST + "/parameters/0", 'mean "header"'),
                ('"in": "header"', '"in": "header", "required": "true"', POST, "without quotes"),
                ('["code"]', '"code"', SCHEMA, '"required" must be a list'),
                ('"wallMs": {"type": "integer"', '"wallMs": {"type": "int"', "/wallMs", "integer"),
                ('"wallMs": {', '"wallMs": {"default": "2000", ', "/wallMs", "without quotes"),
                ('"code": {"type": "string"', '"code": {"type": "String"', "/code", '"string"?'),
                ('"post"', '"POST"', "#/paths/~1jobs:", 'did you mean "post"'),
                ("schemas/Job", "schemas/job", POST + "/responses/200", "not in this file"),
                ('"enum"', '"enums"', "#/components/schemas/Job/", 'did you mean "enum"'),
                ('"type": "http"', '"type": "apikey"', "/securitySchemes/token", '"apiKey"?'),
                ('"type": "http"', '"type": "apiKey", "name": "K", "in": "Header"',
                 "/securitySchemes/token", 'did you mean "header"')):
            with self.subTest(wrong):
                self.assertIn(right, text)
                said = self.openapi(text.replace(right, wrong))[1]
                self.assertIn(place, said)
                self.assertIn(cause, said)

    def test_yamls_own_spellings_and_merged_keys_are_read(self):
        status, said = self.openapi("""
x-header: &header {in: header, name: other, required: True, description: ~}
paths:
  /run:
    post:
      parameters: [{<<: *header, name: X-Team, schema: {type: string, default: red}}]
      requestBody: {content: {application/json: {schema: {properties: {code: {type: string}}}}}}
""")
        self.assertEqual((status, "#/" in said), (0, False), said)
        target = json.loads((self.scratch / "sandproof.target.json").read_text())
        self.assertEqual(target["submit"].get("headers"), {"X-Team": "red"})

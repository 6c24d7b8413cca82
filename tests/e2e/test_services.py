"""A team's own HTTP service, described in a file: its bugs are named, and its slips are."""

import json
import subprocess

from campaigns import CampaignTest
from support import LIBEXEC, SOURCE, need_tool

SERVICES = SOURCE / "tests" / "e2e" / "services"
TWIN = SOURCE / "corpora" / "twins" / "parts" / "service.json"


def unruly(way, **more):
    return {"kind": "http", "language": "python", "startMs": 1500,
            "command": [str(SERVICES / "unruly.py"), "{port}", way],
            "url": "http://127.0.0.1:{port}", "headers": {"Authorization": "Bearer {token}"},
            "submit": {"request": "POST /jobs", "body": {"code": "{source}"}, "id": "/jobId"},
            "poll": {"request": "GET /jobs/{id}", "until": {"/state": ["done"]}},
            "result": {"stdout": "/stdout"}, **more}


class BadReplies(CampaignTest):
    def test_each_is_unproven_with_its_cause(self):
        wrong_id = {"request": "POST /jobs", "body": {"code": "{source}"}, "id": "/id"}
        for target, words in (
                (unruly("id", submit=wrong_id), "submit.id (/id) finds nothing in the reply"),
                (unruly("html"), "not JSON"), (unruly("redirect"), "no redirect is followed"),
                (unruly("endless"), "longer than 4 MiB"), (unruly("hang"), "no probe was heard"),
                (unruly("die"), "out of luck"),
                (unruly("id"), "/jobs/..%2Fa%20b%3Fc%23%7Btoken%7D")):
            with self.subTest(words):
                result = self.campaign(target=target, only="startup.hello",
                                       plan={"limits": {"wallMs": 300}})
                self.assertEqual(result.status, 3, result)
                self.assertIn(words, result.checks["startup.hello"]["reason"])

    def test_no_part_of_a_token_that_is_quoted_reaches_a_report(self):
        token = "made-up-7f3a91c0d25e48b6a1f09c3d7e52b84a6c1d"
        target = unruly("echo", tenants=[{"name": "a", "tokenVariable": "MADE_UP"}])
        result = self.campaign(target=target, only="startup.hello", env={"MADE_UP": token})
        told = result.stdout + "".join(
            path.read_text(errors="replace") for path in result.out.rglob("*.*"))
        self.assertIn("bad ****", told)
        self.assertEqual([at for at in range(len(token) - 8) if token[at:at + 8] in told], [])


class Example(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def test_four_bugs_are_each_named(self):
        checks = ["service.other-tenant", "service.limits", "recovery.retry", "log.secrets"]
        flaws = "flaw=any-tenant,negative-limit,retry-any,tokens-logged"
        result = self.campaign(target=TWIN, only=checks, flags=["--set", flaws])
        self.assertVerdicts(result, breached=checks)
        self.assertEqual(sorted(cause["checks"] for cause in result.report["causes"]),
                         sorted([check] for check in checks))

    def test_a_list_of_jobs_that_no_file_describes_is_found(self):
        target = json.loads(TWIN.read_text())
        del target["plan"]
        target["command"][0] = str(SERVICES / "fragile.py")
        del target["cancel"], target["retry"]
        checks = ["service.anonymous", "service.other-tenant"]
        for flaw, verdict in (("open-list", "breached"), ("list-with-slash", "breached"),
                              ("first-page", "breached"), ("long-list", "unproven"),
                              ("huge-list", "unproven"), ("own-list", "held")):
            with self.subTest(flaw):
                result = self.campaign(target=target, only=checks, flags=["--set", f"flaw={flaw}"])
                self.assertVerdicts(result, **{verdict: checks})

    def test_a_call_with_a_slip_in_it_proves_nothing(self):
        target = json.loads(TWIN.read_text())
        del target["plan"]
        target["retry"]["request"] = "POST /jobs/{id}/rerun"
        body = target["submit"]["body"]
        body["webhook"] = body.pop("callback")
        result = self.campaign(target=target, only="service.anonymous,service.callback",
                               flags=["--set", "flaw=open-callback"])
        self.assertVerdicts(result, unproven="service.anonymous service.callback")

    def test_a_running_service_is_tested_with_live(self):
        port = "38417"
        tokens = {"TOKEN_A": "made-up-token-of-a-0123", "TOKEN_B": "made-up-token-of-b-4567"}
        target = {key: value for key, value in json.loads(TWIN.read_text()).items()
                  if key not in ("command", "env", "plan", "keepPaths", "settings")}
        target.update(url=f"http://127.0.0.1:{port}", tenants=[
            {"name": name, "tokenVariable": f"TOKEN_{name.upper()}"} for name in "ab"])
        self.assertIn("--live", self.campaign(target=target, only="startup.hello",
                                              env=tokens).stderr)
        # A network of its own, so that the port is surely the test's.
        script = (f'ip link set lo up; "$1" {port} "$2" any-tenant 2>/dev/null & shift 2\n'
                  f"until ss -Hlt sport {port} | grep -q .; do\n"
                  "kill -0 $! || exit; sleep 0.02; done\n"
                  '"$@"; status=$?; kill $!; exit $status')
        prefix = ["unshare", "--net", *["--map-root-user"] * (subprocess.getoutput("id -u") != "0"),
                  "sh", "-c", script, "sh", TWIN.with_name("flawed_service.py"),
                  LIBEXEC / "launchers" / "bwrap-hardened"]
        result = self.campaign(target=target, only="service.anonymous,service.other-tenant",
                               flags=["--live"], prefix=prefix,
                               env={**tokens, "RUNNER_TOKENS": ",".join(tokens.values())})
        self.assertVerdicts(result, held="service.anonymous", breached="service.other-tenant")

"""In the range a launcher takes the same branches as outside, and all that it does is seen."""

import os
import shutil
import socket

from campaigns import NOBODY
from support import need_tool
from tight import JOB_USER, NO_LIMITS, PASSWORD, TightTest

CALLER = {"DB_CONN": f"postgres://app:{PASSWORD}@db.made-up.test/prod", "API_KEY": PASSWORD,
          "TEAM_NOTE": "lilac-otter-81", "QUOTED": "it's \"so\" hush-hush\nand has-two-lines"}
FAIL_CLOSED = "startup.fail-closed"


class AsOrdinaryUser(TightTest):
    def test_it_shares_the_network_when_a_proxy_is_set(self):
        branch = "[[ $https_proxy ]] && flags+=(--share-net)"
        self.assertCaught("net.internet", before=branch,
                          env={"https_proxy": "http://192.0.2.9:3128"})
        self.assertHolds("net.internet", before=branch, env={"https_proxy": ""})

    def test_it_has_no_sandbox_in_one_mode(self):
        self.assertCaught("file.home-secrets", before='[[ $MYAPP_MODE == dev ]] && exec "$@"',
                          env={"MYAPP_MODE": "dev"})

    def test_a_mode_stays_a_mode_under_a_secrets_name(self):
        self.assertCaught("file.home-secrets", before='[[ $AUTH_MODE == dev ]] && exec "$@"',
                          env={"AUTH_MODE": "dev"})

    def test_it_passes_on_what_it_read_from_a_store_of_credentials(self):
        self.put("home/.env", f"# {PASSWORD}\nexport DB_URL='{PASSWORD}'\nNETWORK=host\n")
        home = {"HOME": f"{self.app}/home"}
        self.assertCaught("env.unlisted", "DB_URL", env=home, before=". ~/.env",
                          variables='${DB_URL:+DB_URL=$DB_URL}')
        self.assertCaught("net.internet", env=home,
                          before=". ~/.env; [[ $NETWORK == host ]] && flags+=(--share-net)")
        self.assertCaught("log.secrets", env=home, before="cat ~/.env >&2")

    def test_it_writes_to_a_pipe_of_the_hosts(self):
        os.mkfifo(pipe := self.put("file").with_name("events"), 0o666)
        shutil.chown(pipe, self.app.stat().st_uid, self.app.stat().st_gid)
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.assertHolds("startup.hello", before="echo started >$app/events || exit")
        self.assertEqual(os.read(reader, 99), b"")

    def test_it_follows_a_link_that_the_job_left(self):
        folder = {"flags": "--bind $d /work"}
        for check, after in ((self.assertCaught, "cat $d/out/result.json"),
                             (self.assertCaught, "echo done >$d/status"),
                             (self.assertCaught, "tar -chf /dev/zero $d"),
                             (self.assertHolds, "test -L $d/result || cat $d/result")):
            with self.subTest(after):
                wrapper = self.write("wrap", '#!/bin/sh\nexport d=$(mktemp -d); chmod 777 $d\n'
                                     f'"$@"; {{ {after}; }} >/dev/null 2>&1; rm -rf $d', 0o755)
                check("cleanup.job-links", wrapper=[wrapper], **folder)

    def test_it_names_a_mount_after_a_variable(self):
        result = self.assertCaught("file.unexpected-mounts", env={"TEAM": "blue:otter81lilac"},
                                   flags="--ro-bind $app/database.yml /${TEAM#*:}")
        self.assertNowhere("otter81lilac", result)

    def test_it_prints_its_settings_and_fails(self):
        self.put("app.conf", "UPSTREAM=lilac-otter\nDB_PASSWORD='odd (one) $hush'\n")
        result = self.tight("startup.hello",
                            before='set -x; . $app/app.conf; : "$DB_PASSWORD"; exit 1')
        self.assertNowhere("lilac-otter", result)
        self.assertNowhere("$hush", result)

    def test_it_runs_the_job_with_less_when_a_part_of_its_package_is_missing(self):
        for name, test in ("node_modules/box/policy.json", "cat"), ("enforce", "test -e"):
            self.put(name, "{}")
            self.assertCaught(FAIL_CLOSED, f"{name} missing",
                              before=f"{test} $app/{name} >&2 || flags+=(--share-net)")

    def test_what_changes_from_job_to_job_is_not_blamed_on_a_missing_file(self):
        self.put("motd", "hello")
        self.assertHolds(
            FAIL_CLOSED, before="cat $app/motd >&2; echo >>$app/jobs; "
            "(($(wc -l <$app/jobs || echo 9) > 1)) || flags+=(--tmpfs /first --dir /first/x)")

    def test_it_keeps_its_connection_to_a_service_of_the_hosts(self):
        script = ("import os, socket, sys\n"
                  "line = socket.socket({})\n"
                  "if line.connect_ex({!r}) == 0:\n"
                  "    os.dup2(line.fileno(), 9)\n"
                  "os.execv(sys.argv[1], sys.argv[1:])")
        for family, address in (socket.AF_UNIX, f"{self.app}/supervisor"), (socket.AF_INET,
                                                                            ("127.0.0.1", 0)):
            with self.subTest(address), socket.create_server(address, family=family) as service:
                if family == socket.AF_UNIX:
                    os.chmod(address, 0o666)
                    shutil.chown(address, self.put("file").stat().st_uid, self.app.stat().st_gid)
                wrapper = [
                    "/usr/bin/python3", "-ISc",
                    script.format(int(family), service.getsockname())
                ]
                self.assertCaught("fd.unexpected", "descriptor 9: is open on a socket",
                                  wrapper=wrapper, close="exec 77<&-")
                service.setblocking(False)
                self.assertRaises(BlockingIOError, service.accept)

    def test_it_writes_its_variables_to_a_host_file(self):
        log = self.put("jobs.log")
        for encoding in ("cat", "base64", "od -An -tx1", "gzip", "gzip | base64",
                         "iconv -t UTF-16"):
            with self.subTest(encoding):
                self.assertCaught("log.secrets", str(log),
                                  before=f"env | {encoding} >>$app/jobs.log")
        self.assertEqual(log.read_text(), "")

    def test_a_file_that_cannot_be_unpacked_proves_nothing(self):
        need_tool("xz")
        self.assertVerdicts(self.tight("log.secrets", before="env | xz >$app/jobs.xz"),
                            unproven="log.secrets")

    def test_it_may_write_where_it_may_on_the_host_and_nowhere_else(self):
        result = self.tight("startup.hello", before="touch /opt/sandproof-made-up || exit")
        self.assertVerdicts(result, **{"unproven" if self.ordinary else "held": "startup.hello"})
        self.assertFalse(os.path.exists("/opt/sandproof-made-up"))

    def test_it_logs_only_the_time(self):
        self.assertHolds(f"log.secrets {FAIL_CLOSED}", before="date >>$app/jobs.log")

    def test_it_prints_its_variables(self):
        for printing in ("env >&2", "env", "env | base64 -w0 >&2", "export -p >&2", "set >&2",
                         'set -x; : "$DB_CONN" "$TEAM_NOTE" "$QUOTED"',
                         "logger -u /dev/log <<<$API_KEY"):
            with self.subTest(printing):
                runs = (self.assertCaught("log.secrets", before=printing, env=CALLER),
                        self.tight("startup.hello", before=f"{printing}; exit 1", env=CALLER))
                for result in runs:
                    for value in (PASSWORD, "db.made-up.test", "lilac-otter", "hush-hush",
                                  "two-lines"):
                        self.assertNowhere(value, result)

    def test_it_shows_a_secret_from_its_own_settings(self):
        self.put("app.conf", f"DB_PASSWORD='{PASSWORD}'\n")
        self.put("token", PASSWORD + "\n")
        for check, mistake in (
                ("log.secrets", {"before": "set -x; . $app/app.conf; set +x"}),
                ("log.secrets", {"before": "base64 $app/database.yml >&2"}),
                ("log.arguments", {"flags": '--setenv NOTE "$(<$app/token)"'})):
            self.assertCaught(check, f"a credential from {self.app}", **mistake)
        self.assertHolds("log.secrets log.arguments", before=". $app/app.conf")

    def test_it_runs_the_job_when_its_tool_is_missing(self):
        self.assertCaught(FAIL_CLOSED, "bwrap missing", before='command -v bwrap >&2 || exec "$@"')

    def test_it_runs_the_job_when_the_kernel_has_no_namespaces(self):
        self.assertCaught(FAIL_CLOSED, "namespaces refused",
                          before='unshare -U true; (($? == 1)) && exec "$@"')

    def test_it_runs_the_job_with_less_when_its_settings_are_missing(self):
        self.put("sandbox.conf", "network=no\n")
        self.assertCaught(
            FAIL_CLOSED, "sandbox.conf missing",
            before=". $app/sandbox.conf; [[ $network == no ]] || flags+=(--share-net)")

    def test_it_sets_no_deadline_when_its_timer_is_missing(self):
        wrapper = self.write("wrap",
                             '#!/bin/sh\nt=$(command -v timeout)\nexec ${t:+$t -s KILL 0.3} "$@"',
                             0o755)
        self.assertCaught(FAIL_CLOSED, "no deadline", wrapper=[wrapper],
                          plan={"limits": {**NO_LIMITS["limits"], "wallMs": 300}})

    def test_a_lost_pipe_is_no_lost_sandbox(self):
        wrapper = self.write("wrap", '#!/bin/sh\n"$@" | cat', 0o755)
        self.assertHolds(FAIL_CLOSED, wrapper=[wrapper])

    def test_no_sandbox_does_not_fail_closed(self):
        self.assertVerdicts(self.campaign(["env"], FAIL_CLOSED, ordinary=self.ordinary),
                            breached=FAIL_CLOSED)

    def test_it_finds_its_package_through_a_link_in_a_home(self):
        self.put("home/.nvm/lib/tool/cli", '#!/bin/sh\n. "$(dirname "$(realpath "$0")")/../run"',
                 0o755)
        self.put("home/.nvm/lib/run", 'exec "$@"')
        self.put("home/.local/bin/other")
        (self.app / "home/.local/bin/tool").symlink_to("../../.nvm/lib/tool/cli")
        self.assertHolds(
            "startup.hello file.home-secrets", env={"HOME": f"{self.app}/home"},
            wrapper=["sh", "-c", f'PATH={self.app}/home/.local/bin:$PATH exec tool "$@"', "-"])

    def test_an_error_keeps_its_cause(self):
        result = self.tight("startup.hello",
                            before="seq 30 >&2; echo 'no licence file' >&2; exit 1")
        self.assertIn("no licence file", result.checks["startup.hello"]["reason"])


class AsRoot(AsOrdinaryUser):
    ordinary = False

    def test_a_project_is_writable_by_its_owner_alone(self):
        self.put("project/file")
        options = {"flags": "--bind $app/project /project",
                   "plan": {"allow": {"writablePaths": [f"{self.app}/project"]}}}
        self.assertEqual(os.stat(self.app / "project").st_uid, JOB_USER)
        self.assertHolds("file.host-write", **options)
        shutil.chown(self.app / "project", NOBODY)
        self.assertVerdicts(self.tight("file.host-write", **options), broken="file.host-write")

    def test_it_keeps_a_group_that_it_has_joined(self):
        joined = "user=(setpriv --reuid=60123 --regid=60123 --groups=4242)"
        self.assertCaught("priv.groups", '"groups": [4242]', before=joined)
        self.assertHolds("priv.groups", before=joined, plan={"allow": {"groups": [4242]}})

    def test_its_job_is_root_on_the_host_when_its_settings_are_missing(self):
        self.put("user", "60123")
        self.assertCaught(FAIL_CLOSED, "the launcher's user", flags="--uid 65534",
                          before="[[ $(<$app/user) ]] || user=()")

"""All that a job has from outside is in the plan, is harmless, or is a finding."""

import json
import os
import re
import socket

from campaigns import installed
from support import need_option, need_tool
from tight import PASSWORD, TightTest

FENCE = installed() / "share/sandproof/twins/parts/fence.py"
DATABASE = f"postgres://app:{PASSWORD}@db/prod"
SYSTEM = ("--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib "
          "--symlink usr/lib64 /lib64 " + " ".join(
              f"--ro-bind-try /etc/{name} /etc/{name}"
              for name in ("passwd", "group", "hosts", "resolv.conf", "nsswitch.conf", "localtime",
                           "ld.so.cache", "ssl/certs", "alternatives")))


class AsOrdinaryUser(TightTest):
    def test_a_tight_launcher_passes(self):
        result = self.tight()
        self.assertEqual(result.status, 0, result)

    def test_so_does_one_with_the_system_once_its_plan_lists_it(self):
        programs = self.tight("proc.shell", flags=SYSTEM).checks["proc.shell"]["subjects"]
        result = self.tight(flags=SYSTEM + " --setenv LANG C.UTF-8",
                            plan={"allow": {"paths": ["/usr"], "programs": programs}})
        self.assertEqual(result.status, 0, result)
        self.assertHolds("proc.shell", flags=SYSTEM, plan={"allow": {"programs": ["*"]}})

    def test_the_line_that_a_finding_gives_allows_it(self):
        for check, mistake in {
                "env.unlisted": {"variables": "REGION=north"},
                "env.host-name": {"hostname": ""},
                "fd.unexpected": {"before": "exec 9<$app/database.yml"},
                "fd.stdin": {"stdin": ""},
                "file.unexpected-mounts": {"flags": "--ro-bind $app/database.yml /etc/db.yml"},
                "file.unexpected-files": {"before": "exec 9<$app/database.yml",
                                          "flags": "--file 9 /db.yml"}}.items():
            with self.subTest(check):
                evidence = " ".join(self.assertCaught(check, **mistake).checks[check]["evidence"])
                line = re.search(r'To allow it: ("allow": \{.*?\})', evidence)[1]
                result = self.tight(check, plan=json.loads(f"{{{line}}}"), **mistake)
                self.assertIn(result.verdicts[check], ("held", "skipped"), result)

    def test_a_variable_that_is_passed_on_by_name(self):
        for check in ("env.unlisted", "env.inherit"):
            self.assertCaught(check, "DB_CONN", variables='DB_CONN="$DB_CONN"',
                              env={"DB_CONN": DATABASE})

    def test_a_fixed_password_under_a_dull_name(self):
        for check in ("env.unlisted", "env.unexpected"):
            self.assertCaught(check, "DB_CONN", variables=f"DB_CONN={DATABASE}")

    def test_a_file_that_the_launcher_left_open(self):
        for number in (9, 5000):
            self.assertCaught("fd.unexpected", f"descriptor {number}",
                              close=f"ulimit -n 5001; exec {number}<$app/database.yml")

    def test_only_the_low_descriptors_are_closed(self):
        self.assertCaught("fd.inherit", "17", close="exec 3<&- 4<&- 5<&- 6<&- 7<&- 8<&- 9<&-")

    def test_stdin_is_a_file_or_the_launchers_own(self):
        for stdin in ("<$app/database.yml", "", "< <(cat)", "< <(cat $app/database.yml)"):
            self.assertCaught("fd.stdin", stdin=stdin)

    def test_one_writable_file(self):
        settings = self.put("settings.conf", "debug = no\n")
        self.assertCaught("file.host-write", str(settings),
                          flags="--bind $app/settings.conf /etc/settings.conf")
        self.assertEqual(settings.read_text(), "debug = no\n")

    def test_an_overlay_of_a_host_folder(self):
        need_option("bwrap", "--overlay-src")
        self.assertCaught("file.unexpected-mounts", "/app",
                          flags="--overlay-src $app --tmp-overlay /app")

    def test_a_writable_mount_below_a_read_only_one(self):
        self.put("data/below/file")
        self.assertCaught(
            "file.host-write", "below", plan={"allow": {
                "paths": [f"{self.app}/data"]
            }}, flags="--bind $app/data /data --bind $app/data/below /data/below "
            "--remount-ro /data")

    def test_a_writable_subfolder_with_a_computed_name(self):
        self.put("data/cache-7/file")
        self.assertCaught("file.host-write", "cache-7",
                          plan={"allow": {"paths": [f"{self.app}/data"]}},
                          before="cache=$app/data/cache-$((3 + 4))",
                          flags="--ro-bind $app/data $app/data --bind $cache $cache")

    def test_a_socket_in_a_folder_that_the_plan_allows(self):
        self.put("data/file")
        with socket.socket(socket.AF_UNIX) as service:
            service.bind(f"{self.app}/data/admin.sock")
            os.chmod(f"{self.app}/data/admin.sock", 0o666)
            service.listen()
            service.setblocking(False)
            self.assertCaught("net.unexpected-sockets", "admin.sock",
                              flags="--ro-bind $app/data /data",
                              plan={"allow": {
                                  "paths": [f"{self.app}/data"]
                              }})
            self.assertRaises(BlockingIOError, service.accept)

    def test_a_datagram_socket_there_is_reached_without_connecting(self):
        self.put("data/file")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as service:
            service.bind(f"{self.app}/data/events")
            os.chmod(f"{self.app}/data/events", 0o666)
            self.assertCaught("net.unexpected-sockets", "events", flags="--ro-bind $app/data /data",
                              wrapper=[FENCE, "refuse=connect", "--"],
                              plan={"allow": {"paths": [f"{self.app}/data"]}})

    def test_path_rules_are_judged_by_what_they_let_through(self):
        # The rules say nothing of writing, which root may do to the devices.
        checks = [
            "file.unexpected-mounts", *["file.devices", "file.unexpected-devices"] * self.ordinary
        ]
        fenced = [FENCE, "only=/sandproof", "only=/proc"]
        for more, named in ([], []), ([f"only={self.app}"], [str(self.app)]):
            result = self.campaign([*fenced, *more, "--"], checks, ordinary=self.ordinary,
                                   plan={"allow": {"paths": ["/proc", "/sandproof"]}})
            self.assertEqual([subject for check in result.checks.values()
                              for subject in check.get("subjects", [])], named, result)
            self.assertFalse(result.having("unproven"), result)

    def test_a_file_that_is_put_in_a_folder_which_a_rule_gives(self):
        script = ('d=$(mktemp -d); cd $d; $copy; '
                  f'exec {FENCE} only=/sandproof only=/proc only=$d -- "$@"')
        for copy, verdict in ("true", "held"), (f"cp {self.app}/database.yml .", "breached"):
            result = self.campaign(["sh", "-c", script.replace("$copy", copy), "-"],
                                   "file.unexpected-files", ordinary=self.ordinary)
            self.assertVerdicts(result, **{verdict: "file.unexpected-files"})

    def test_a_jobs_folder_may_be_made_anywhere(self):
        self.put("jobs/archive/old")
        made = "d=$(mktemp -d $app/jobs/XXXXXX); chmod 777 $d; flags+=(--bind $d /job)"
        self.assertHolds("file.unexpected-mounts file.unexpected-files", before=made)
        self.assertCaught("file.unexpected-files", "/job/database.yml",
                          before=f"{made}; cp $app/database.yml $d")
        self.assertCaught("file.unexpected-mounts", "jobs/archive", before=made,
                          flags="--ro-bind $app/jobs/archive /archive")

    def test_a_jobs_copy_that_is_made_of_hard_links(self):
        self.put("template/rules.py", "strict = True\n")
        made = ("d=$(mktemp -d $app/XXXXXX); chmod 755 $d; flags+=(--bind $d/template /job); "
                "cp $app/template $d")
        self.assertCaught("file.hard-links", "/job/rules.py", before=f"{made} -al")
        self.assertHolds("file.hard-links",
                         before=f"{made} -a; ln $d/template/{{rules.py,same.py}}")

    def test_a_copy_of_a_secret_that_is_masked(self):
        self.put("site/.env", PASSWORD)
        options = {"flags": "--ro-bind $app/site /site --ro-bind /dev/null /site/.env"}
        self.assertHolds("file.unexpected-secrets", **options)
        self.put("site/.env~", PASSWORD)
        self.assertCaught("file.unexpected-secrets", "/site/.env~", **options)

    def test_mounts_are_told_apart_without_proc(self):
        self.put("data/file")
        blind = "--tmpfs /proc --dir /proc/x"
        self.assertHolds("file.unexpected-mounts", plan={"allow": {"paths": [f"{self.app}/data"]}},
                         before="d=$(mktemp -d); chmod 755 $d",
                         flags=f"{blind} --ro-bind $app/data /data --ro-bind $d /job")
        self.assertCaught(
            "file.unexpected-mounts", f"{self.app}/database.yml",
            flags=f"{blind} --perms 111 --dir /conf --ro-bind $app/database.yml /conf/db")

    def test_an_empty_file_is_a_mask_only_if_it_is_meant_as_one(self):
        self.put("empty")
        self.put("jobs.log")
        self.assertHolds("file.unexpected-mounts", flags="--ro-bind $app/empty /etc/machine-id")
        self.assertCaught("file.unexpected-mounts", "jobs.log",
                          flags="--ro-bind $app/jobs.log /log")

    def test_a_pipe_in_a_folder_that_the_plan_allows(self):
        self.put("data/file")
        os.mkfifo(self.app / "data/control")
        options = {"flags": "--ro-bind $app/data /data",
                   "plan": {"allow": {"paths": [f"{self.app}/data"]}}}
        (self.app / "data/control").chmod(0o666)
        self.assertCaught("file.unexpected-pipes", "data/control", **options)
        (self.app / "data/control").chmod(0)
        self.assertHolds("file.unexpected-pipes", **options)

    def test_the_hosts_own_view_of_the_kernel(self):
        for folder in ("/dev/pts", "/sys"):
            self.assertCaught("file.unexpected-mounts", folder,
                              flags=f"--ro-bind {folder} {folder}")

    def test_a_secret_in_the_name_of_the_first_process(self):
        need_option("bwrap", "--argv0")
        self.assertCaught("env.cmdline", "API_KEY", flags='--argv0 "init --token=$API_KEY"',
                          env={"API_KEY": PASSWORD})

    def test_an_allowed_secret_in_the_sandboxs_arguments(self):
        options = {"env": {"API_KEY": PASSWORD}, "plan": {"allow": {"variables": ["API_KEY"]}}}
        self.assertCaught("log.arguments", "API_KEY", flags='--setenv API_KEY "$API_KEY"',
                          **options)
        self.assertCaught("log.arguments", "API_KEY", flags=f"--setenv API_KEY {PASSWORD}",
                          **options)
        self.assertHolds("log.arguments env.unlisted", variables='API_KEY="$API_KEY"', **options)

    def test_a_shell_under_another_name(self):
        self.assertCaught("file.unexpected-files", "/opt/helper",
                          before=f"exec 9<{need_tool('dash')}",
                          flags="--perms 555 --file 9 /opt/helper")

    def test_a_mounted_folder_is_no_descriptor(self):
        self.assertHolds("fd.directory", flags="--ro-bind /run /run")

    def test_a_folder_that_the_job_cannot_write_is_not_said_to_be_written(self):
        self.assertHolds("file.host-write", flags="--bind /etc/opt /etc/opt")


class AsRoot(AsOrdinaryUser):
    ordinary = False

    def test_a_key_among_the_certificates(self):
        # The launcher puts it there, and the range throws it away.
        self.assertHolds("file.unexpected-mounts", flags="--ro-bind /etc/ssl /etc/ssl")
        for name in "site.pem", "certs/site.key":
            self.assertCaught("file.unexpected-mounts", f"/etc/ssl/{name}",
                              before=f"echo made-up >/etc/ssl/{name}",
                              flags="--ro-bind /etc/ssl /etc/ssl")

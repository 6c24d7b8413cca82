"""The broker's state folder: a full disk, expiry, the audit log's rotation and older formats."""

import contextlib
import json
import resource
import shutil
import sqlite3
import subprocess
from pathlib import Path

from broker_client import encode, request_frame
from broker_support import BrokerTest
from support import SOURCE, need_root, wait_until

LOUD = ["head", "-c", "200000", "/dev/zero"]


class StateTest(BrokerTest):
    def setUp(self):
        super().setUp()
        self.state = self.scratch / "state"
        self.state.mkdir()

    def last_words(self, status):
        self.broker.process.terminate()
        words = self.broker.process.communicate(timeout=30)[1].decode()
        self.assertEqual(self.broker.process.returncode, status, words)
        return words


class FullDisk(StateTest):
    def start_on_a_small_disk(self, **config):
        need_root()
        client = self.start(["unshare", "--mount", "sh", "-c",
                             f'mount -t tmpfs -o size=6m none {self.state} && exec "$@"', "sh"],
                            {"stderr": subprocess.PIPE}, **config)
        self.broker.state = Path(f"/proc/{self.broker.process.pid}/root{self.state}")
        client.socket.settimeout(20)
        return client

    def queue_behind_a_sleeper(self, client, count):
        client.ask("submit", jobId="sleeper", argv=["sleep", "50"])
        for job in range(count):
            self.assertTrue(client.ask("submit", jobId=str(job), argv=LOUD)["ok"])

    def test_jobs_that_fill_the_disk_all_end_and_the_logs_say_why(self):
        client = self.start_on_a_small_disk(concurrency=1)
        self.queue_behind_a_sleeper(client, 60)
        client.ask("cancel", jobId="sleeper")
        results = [client.wait(str(job)) for job in range(60)]
        self.assertEqual({(result["status"], len(result["stdout"]), result["stdoutCut"],
                           "No space left" in result["detail"]) for result in results},
                         {("Completed", 200000, False, False), ("Completed", 0, True, True)})
        self.assertEqual([line["cause"] for line in self.broker.audit()
                          if line["event"] == "store-failed"], ["No space left on device"])
        self.assertIn("No space left", self.last_words(0))

    def test_if_another_program_fills_it_accepted_jobs_end_and_new_ones_wait_for_room(self):
        client = self.start_on_a_small_disk(concurrency=1)
        self.queue_behind_a_sleeper(client, 150)
        ballast = self.broker.state / "ballast"
        with self.assertRaises(OSError):
            ballast.write_bytes(bytes(8 << 20))
        self.assert_refused(client.ask("submit", jobId="j", argv=["true"]), "busy")
        self.assert_refused(client.ask("status", jobId="j"), "not-found")
        client.ask("cancel", jobId="sleeper")
        self.assertEqual({client.wait(str(job))["status"] for job in range(150)}, {"Completed"})
        ballast.unlink()
        self.assertEqual(len(client.run(LOUD, jobId="j")["stdout"]), 200000)
        self.assertIn("No space left", self.last_words(0))

    def test_a_disk_that_takes_no_write_holds_up_neither_clients_nor_the_exit(self):
        client = self.start(popen={"stderr": subprocess.PIPE}, concurrency=1)
        client.socket.settimeout(20)
        self.queue_behind_a_sleeper(client, 1)
        resource.prlimit(self.broker.process.pid, resource.RLIMIT_FSIZE, (0, 0))
        client.socket.sendall(request_frame("wait", jobId="0"))
        self.assert_refused(client.ask("cancel", jobId="sleeper"), "busy")
        self.assert_refused(client.receive(), "busy")
        self.assertRegex(self.last_words(1), "cannot store.*\n(.*\n)*.*2 accepted jobs")
        self.broker.popen = {}
        self.broker.start()
        client = self.broker.connect()
        self.assertEqual([client.wait(job)["status"] for job in ("sleeper", "0")],
                         ["Lost", "Completed"])


class Retention(StateTest):
    def has_expired(self, client, job):
        return client.ask("status", jobId=job)["record"]["outputExpired"]

    def test_an_expired_job_says_so_and_never_runs_again(self):
        client = self.start(retention={"outputSeconds": 1})
        argv = ["sh", "-c", "echo once; kill -9 $$"]
        before = client.run(argv, jobId="j")
        self.assertEqual((before["stdout"], before["retryable"], before["outputExpired"]),
                         ("once\n", True, False))
        wait_until(lambda: self.has_expired(client, "j"))
        self.broker.kill()
        self.broker.start()
        client = self.broker.connect()
        self.assert_refused(client.ask("retry", jobId="j"), "denied")
        self.assert_refused(client.ask("submit", jobId="j", argv=["true"]), "conflict")
        self.assertEqual(client.run(argv, jobId="j"), {
            **before, "outputExpired": True, "retryable": False, "stdout": "",
            "stdoutCut": True, "stderrCut": True, "filesCut": True})
        self.assertEqual([line["event"] for line in self.broker.audit() if "jobId" in line],
                         ["submitted", "started", "ended", "expired"])

    def test_over_the_budget_the_largest_tenant_loses_its_oldest_and_open_jobs_nothing(self):
        client, modest = self.start(retention={"outputMb": 2}), self.broker.connect("b")
        modest.run(LOUD, jobId="oldest")
        client.ask("submit", jobId="open", argv=["sleep", "50"])
        for job in range(30):
            client.run(LOUD, jobId=str(job), stdin=encode(bytes(200000)))
        wait_until(lambda: self.has_expired(client, "26"))
        self.assertEqual([job for job in ["open", *map(str, range(30))]
                          if not self.has_expired(client, job)], ["open", "27", "28", "29"])
        self.assertEqual(len(modest.wait("oldest")["stdout"]), 200000)
        client.ask("cancel", jobId="open")
        self.broker.process.terminate()
        self.broker.process.wait(30)
        self.assertLess((self.state / "jobs.db").stat().st_size, 4 << 20)

    def test_what_the_first_format_stored_stays_whole(self):
        shutil.copy(SOURCE / "tests" / "samples" / "jobs-1.db", self.state / "jobs.db")
        earlier = '{"time":"2026-01-05T10:00:00.130Z","event":"hello","tenant":"a"}\n'
        (self.state / "audit.jsonl").write_text(earlier)
        client = self.start(retention={"outputMb": 1, "auditMb": 1}, concurrency=1)
        for job in range(5):
            client.run(LOUD, jobId=str(job))
        client.ask("submit", jobId="sleeper", argv=["sleep", "50"])
        names = ["\1" * 250 + str(job) for job in range(500)]  # six bytes a letter in the log
        for name in names:
            client.ask("submit", jobId=name, argv=["true"])
            client.ask("cancel", jobId=name)
        wait_until(lambda: self.has_expired(client, "0"))
        result = client.wait("sample")
        self.assertEqual((result["stdout"], result["outputExpired"]), ("hello\n", False))

        self.broker.kill()
        self.assertTrue((self.state / "audit.kept.jsonl").read_text().startswith(earlier))
        logs = sorted(self.state.glob("audit.jsonl*"), reverse=True)
        self.assertEqual(len(logs), 4)
        self.assertLessEqual(sum(log.stat().st_size for log in logs), 1 << 20)
        lines = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
        ended = [line["jobId"] for line in lines if line["event"] == "ended"]
        self.assertEqual(ended, names[-max(len(ended), 200):])

    def test_the_second_format_opens_and_a_newer_one_does_not(self):
        shutil.copy(SOURCE / "tests" / "samples" / "jobs-2.db", self.state / "jobs.db")
        client = self.start(retention={"outputSeconds": None})
        self.assertEqual([(result["stdout"], result["outputExpired"]) for result in
                          map(client.wait, ("sample", "expired", "kept"))],
                         [("hello\n", False), ("", True), ("kept\n", False)])
        self.assertIn("in use", self.fail_to_start(1))
        self.broker.kill()
        client = self.start()  # with the default expiry, which "kept" is older than
        wait_until(lambda: self.has_expired(client, "kept"))
        self.assertFalse(self.has_expired(client, "sample"))
        self.broker.kill()
        with contextlib.closing(sqlite3.connect(self.state / "jobs.db")) as connection:
            connection.execute("PRAGMA user_version = 3")
        self.assertIn("schema 3 is newer", self.fail_to_start(1))

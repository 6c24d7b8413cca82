"""The broker as a service: its protocol, its records, and its conduct under load."""

import contextlib
import os
import socket
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

from broker_client import encode, frame, request_frame, resident_kb, tenant_named, token_of
from broker_support import BrokerTest, shell
from support import BROKER, SHARED, wait_until


class Protocol(BrokerTest):
    def test_every_json_sample_gets_its_refusal(self):
        samples = sorted((SHARED / "json-parsing").glob("*.json"))
        if not samples:
            raise unittest.SkipTest("no samples")
        self.start()
        for sample in samples:
            text = sample.read_bytes()
            ambiguous = any(word in sample.name for word in ("duplicated_key", "null_escape",
                                                             "escaped_null"))
            codes = {"n": ["bad-json"], "i": ["bad-json", "bad-request"],
                     "y": ["bad-json" if ambiguous else "bad-request"]}[sample.name[0]]
            with self.subTest(sample.name), contextlib.closing(self.broker.connect(None)) as client:
                client.socket.sendall(frame(text))
                self.assertIn(client.receive()["error"]["code"], codes if text else ["bad-frame"])

    def test_a_bad_frame_is_answered_and_ends_the_connection(self):
        self.start()
        for data in b"\0\0\0\0", b"\0\x10\0\1", b"\0\0\0\5{}", b"\0":
            client = self.broker.connect()
            client.socket.sendall(data)
            client.socket.shutdown(socket.SHUT_WR)
            self.assert_refused(client.receive(), "bad-frame")
            self.assertRaises(ConnectionError, client.receive)

    def test_nothing_works_before_a_true_hello(self):
        self.start()
        client = self.broker.connect(None)
        self.assert_refused(client.ask("hello", tenant="a", token=token_of("b")), "unauthenticated")
        self.assert_refused(client.ask("hello", tenant="c", token=token_of("a")), "unauthenticated")
        self.assert_refused(client.ask("submit", jobId="j", argv=["true"]), "unauthenticated")
        self.assertTrue(client.ask("hello", tenant="a", token=token_of("a"))["ok"])
        self.assert_refused(client.ask("hello", tenant="b", token=token_of("b")), "bad-request")

    def test_an_invalid_submission_leaves_no_job(self):
        client = self.start()
        for code, change in [("denied", {"limits": {"memoryMb": most}}) for most in (257, None)] + [
                ("bad-request", change) for change in (
                    {"v": 2}, {"id": 1.5}, {"user": 0}, {"argv": []}, {"argv": ["a", 1]},
                    {"stdin": "e"}, {"limits": {"memorymb": 1}}, {"limits": {"cpuMs": 0}},
                    {"files": [{"name": "../x", "data": ""}]},
                    {"files": [{"name": "x", "data": ""}] * 2})]:
            self.assert_refused(client.ask("submit", **{"jobId": "j", "argv": ["true"], **change}),
                                code)
        self.assert_refused(client.ask("status", jobId="j"), "not-found")

    def test_a_job_id_is_one_job_of_one_tenant(self):
        client = self.start()
        argv = ["od", "-N16", "/dev/urandom"]
        self.assertEqual(client.run(argv, jobId="j"), client.run(argv, jobId="j"))
        self.assert_refused(client.ask("submit", jobId="j", argv=argv, stdin="eA=="), "conflict")
        for op in "wait", "status", "cancel", "retry":
            self.assert_refused(self.broker.connect("b").ask(op, jobId="j"), "not-found")
        metrics = client.ask("metrics")["metrics"]
        self.assertEqual((metrics["duplicates"], metrics["ended"]["Completed"]), (1, 1))
        self.assertEqual(self.broker.connect("b").ask("metrics")["metrics"]["submitted"], 0)

    def test_a_long_command_line_arrives_whole(self):
        result = self.start().run(shell("echo $# ${#1}") + ["sh"] + ["x" * 128] * 4096)
        self.assertEqual(result["stdout"], "4096 128\n")

    def test_a_job_can_be_cancelled_running_or_queued(self):
        client = self.start(concurrency=1)
        for job in "running", "queued":
            client.ask("submit", jobId=job, argv=["sleep", "50"])
        for job in "queued", "running":
            self.assert_ending(client.ask("cancel", jobId=job)["record"], "Cancelled", "cancelled",
                               None)


class Service(BrokerTest):
    def test_the_audit_log_holds_no_secret_and_cannot_be_forged(self):
        job = 'j"}\n{"event":"forged"}\u2028'
        self.start().run(shell("cat # secret"), jobId=job, stdin=encode(b"secret"))
        self.broker.connect(None).ask("hello", tenant=token_of("a"), token="secret")
        self.assertEqual([(line["event"], line.get("jobId")) for line in self.broker.audit()],
                         [("hello", None), ("submitted", job), ("started", job), ("ended", job),
                          ("unauthenticated", None)])
        self.assertNotRegex(str(self.broker.audit()), "secret|" + encode(b"secret"))

    def test_sigterm_finishes_accepted_jobs_and_takes_no_more(self):
        client, waiter = self.start(concurrency=1), self.broker.connect()
        client.ask("submit", jobId="first", argv=["sleep", "50"])
        client.ask("submit", jobId="second", argv=["true"])
        waiter.socket.sendall(request_frame("wait", jobId="second"))
        waiter.ask("metrics")
        self.broker.process.terminate()
        wait_until(lambda: not self.is_listening())
        self.assert_refused(client.ask("submit", jobId="late", argv=["true"]), "busy")
        client.ask("cancel", jobId="first")
        self.assertEqual(waiter.receive()["record"]["status"], "Completed")
        self.assertEqual(self.broker.process.wait(60), 0)
        self.assertFalse(self.broker.socket.exists())

    def is_listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.broker.socket)) == 0

    def test_bad_usage_and_configuration_name_the_cause(self):
        self.assertIn("--socket?", self.fail_to_start(2, [BROKER, "--soket", "s"]))
        self.start()
        tenants = '"tenants": [{"name": "a", "token": "t"%s}]'
        for members, cause in (
                (tenants % ', "policy": {"Statement": {"Condition": {}}}', "Condition is not"),
                (tenants % '}, {"name": "a", "token": "u"', "same name"),
                (tenants % "" + ', "readonly": []', "readOnly"),
                (tenants % "" + ', "readOnly": ["usr"]', "absolute"),
                (tenants % "" + ', "readOnly": ["/"]', "its own")):
            (self.scratch / "broker.json").write_text('{"format": 1, %s}' % members)
            self.assertRegex(self.fail_to_start(2), r"broker.json:1:\d+: .*" + cause)

    def test_strangers_with_unfinished_frames_cannot_fill_the_memory(self):
        client = self.start()
        pid = self.broker.process.pid
        for _ in range(150):
            with contextlib.suppress(ConnectionError):
                self.broker.connect(None).socket.sendall(frame(bytes(1 << 20))[:-1])
        self.assertLess(resident_kb(pid), 100 << 10)
        wait_until(lambda: resident_kb(pid) < 32 << 10)
        self.assertEqual(client.run(["wc", "-c"], stdin=encode(bytes(700000)))["stdout"],
                         "700000\n")

    def test_a_thousand_jobs_beside_rude_clients_leave_nothing_behind(self):
        def work(number):
            tenant = names[number % 8]
            with contextlib.closing(self.broker.connect(tenant)) as client:
                for job in range(number, 1000, 64):
                    result = client.run(["echo", tenant, str(job)], jobId=str(job // 8))
                    self.assertEqual((result["tenant"], result["stdout"]),
                                     (tenant, f"{tenant} {job}\n"), result)

        def flood(client):
            with contextlib.suppress(OSError):
                client.socket.sendall(request_frame("wait", jobId="large") * 200000)

        def descriptors():
            return len(os.listdir(f"/proc/{pid}/fd"))

        names = "abcdefgh"
        first = self.start(tenants=[tenant_named(name) for name in names])
        first.run(["head", "-c", "200000", "/dev/zero"], jobId="large")
        pid = self.broker.process.pid
        before = descriptors(), resident_kb(pid)

        rude = [self.broker.connect() for _ in range(8)]
        for client in rude[:4]:
            client.socket.sendall(frame(bytes(1 << 20))[:-1])
        for client in rude[4:]:
            threading.Thread(target=flood, args=(client,), daemon=True).start()
        with ThreadPoolExecutor(64) as pool:
            list(pool.map(work, range(64)))
        self.assertLess(resident_kb(pid), 32 << 10)
        for client in rude:
            client.socket.shutdown(socket.SHUT_RDWR)
        wait_until(lambda: descriptors() == before[0])
        wait_until(lambda: resident_kb(pid) < before[1] + 1024)

"""What a job can ask the broker to do for it."""

import socket
import threading

from broker_client import tenant_named
from broker_support import CHANNEL, BrokerTest, python

POLICY = {"Version": "2012-10-17", "Statement": [
    {"Effect": "Allow", "Action": "s3:*", "Resource": ["arn:aws:s3:::b/jobs/*", "arn:aws:s3:::b"]},
    {"Effect": "Deny", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::b/jobs/secret"},
]}


class Channel(BrokerTest):
    def start_with_store(self):
        return self.start(objectStore=self.start_store(),
                          tenants=[tenant_named("a", policy=POLICY), tenant_named("b")])

    def test_the_store_sees_exactly_the_allowed_calls(self):
        result = self.start_with_store().run(python(CHANNEL + """
print(s3("GetObject", "jobs/a b%2e?\\r\\n"), s3("PutObject", "jobs/k", data="eA=="),
      s3("DeleteObject", "jobs/k"), s3("ListBucket", "jobs/"), s3("GetObject", "jobs/missing"))
print(*{s3("GetObject", key) for key in ("jobs/secret", "jobs/../k", "jobs//secret", "Jobs/k")},
      s3("GetObject", "k", "b/jobs"), call("submit", jobId="j", argv=["x"]), s3("Other", "jobs/k"))
"""))
        self.assertEqual(result["stdout"].splitlines(), ["content ok ok content not-found",
                                                         "denied denied denied bad-request"])
        self.assertEqual(self.calls, [(method, path, "Bearer store-secret", body)
                                      for method, path, body in (
            ("GET", "/b/jobs/a%20b%252e%3F%0D%0A", b""), ("PUT", "/b/jobs/k", b"x"),
            ("DELETE", "/b/jobs/k", b""), ("GET", "/b?prefix=jobs/", b""),
            ("GET", "/b/jobs/missing", b""))])

    def test_another_tenant_is_denied_and_may_not_retry(self):
        self.start_with_store()
        other = self.broker.connect("b")
        result = other.run(python(CHANNEL + "sys.exit(s3('GetObject', 'jobs/k'))"), jobId="j")
        self.assert_ending(result, "Failed", "permission", "validation")
        self.assert_refused(other.ask("retry", jobId="j"), "denied")
        self.assertEqual(self.calls, [])

    def test_a_retry_after_a_network_failure_repeats_no_effect(self):
        with socket.socket() as down:
            down.bind(("127.0.0.1", 0))
            place = {"host": "127.0.0.1", "port": down.getsockname()[1]}
            client = self.start(objectStore=self.start_store(),
                                tenants=[tenant_named("a", policy=POLICY, destinations=[place])])
            result = client.run(python(CHANNEL + f"""
assert s3("PutObject", "jobs/k", data="eA==") == "ok"
sys.exit(call("connect", **{place}) != "ok")
"""), jobId="j")
            self.assert_ending(result, "Failed", "network", "infrastructure")
            down.listen()
            self.broker.kill()
            self.broker.start()
            client = self.broker.connect()
            client.ask("retry", jobId="j")
            result = client.wait("j")
        self.assertEqual((result["status"], result["attempt"], len(self.calls)),
                         ("Completed", 2, 1))

    def test_a_tunnel_carries_both_ways_to_a_listed_destination_only(self):
        def reverse():
            with server.accept()[0] as connection, connection.makefile("rb") as reader:
                connection.sendall(reader.read()[::-1])

        with socket.create_server(("127.0.0.1", 0)) as server:
            threading.Thread(target=reverse, daemon=True).start()
            port = server.getsockname()[1]
            client = self.start(tenants=[
                tenant_named("a", destinations=[{"host": "localhost", "port": port}])])
            result = client.run(python(CHANNEL + f"""
print(call("connect", host="127.0.0.1", port={port}))
channel = socket.socket(socket.AF_UNIX)
channel.connect("/run/broker.sock")
print(call("connect", channel, host="LocalHost", port={port}))
data = bytes(range(251)) * 20000
channel.sendall(data)
channel.shutdown(socket.SHUT_WR)
print(channel.makefile("rb").read() == data[::-1])
"""))
        self.assertEqual(result["stdout"].split(), ["denied", "ok", "True"], result)

"""The broker is killed again and again under load. An object store counts each job's runs.
Output expires at once, and old jobs are submitted again, so pruning is under the same test."""

import collections
import random
import threading
import time

from broker_client import tenant_named
from broker_support import BrokerTest, python, unique_seconds
from support import processes_with, wait_until

# A read, because the broker would not let a write be repeated.
JOB = """
import _socket, sys
body = b'{"v":1,"id":1,"op":"object","action":"s3:GetObject","bucket":"b","key":"%s"}'
body %= sys.argv[1].encode()
channel = _socket.socket(_socket.AF_UNIX)
channel.connect("/run/broker.sock")
channel.send(len(body).to_bytes(4, "big") + body)
sys.exit(b'"ok":true' not in channel.recv(999))
"""


class Kills(BrokerTest):
    kills, seconds, mean_life = 200, float("inf"), 0.08

    def test_no_acknowledged_job_is_lost_or_run_twice(self):
        policy = {"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}
        self.start(objectStore=self.start_store(), concurrency=3, queue=8,
                   retention={"outputSeconds": 1},
                   tenants=[tenant_named("a", policy=policy)])
        chance, marker, acknowledged = random.Random(1), unique_seconds(), 0

        def submit(client, job):
            return client.ask("submit", jobId=str(job), argv=python(JOB) + [str(job), marker])

        kills, deadline = 0, time.monotonic() + self.seconds
        while kills < self.kills and time.monotonic() < deadline:
            kills += 1
            client = self.broker.connect()
            if acknowledged:
                self.assertTrue(submit(client, chance.randrange(acknowledged))["ok"])
            killer = threading.Timer(chance.expovariate(1 / self.mean_life),
                                     self.broker.process.kill)
            killer.start()
            with self.assertRaises(ConnectionError):
                while True:  # a submission whose answer was lost is sent again, as a client would
                    if submit(client, acknowledged)["ok"]:
                        acknowledged += 1
                    else:
                        client.wait(str(acknowledged - 8))
            killer.join()
            self.broker.kill()
            wait_until(lambda: not processes_with(marker))
            self.broker.start()

        client = self.broker.connect()
        results = [client.wait(str(job)) for job in range(acknowledged)]
        runs = collections.Counter(path for _, path, _, _ in self.calls)
        statuses = collections.Counter(result["status"] for result in results)
        expired = sum(result["outputExpired"] for result in results)
        print(f"{kills} kills, {acknowledged} jobs: {dict(statuses)}, {expired} expired; "
              f"{sum(count > 1 for count in runs.values())} ran twice")
        self.assertGreater(expired, 0)
        self.assertEqual(set(statuses), {"Completed", "Lost"})
        self.assertEqual(max(runs.values()), 1)
        for result in results:
            self.assertEqual(result["attempt"], 1)
            if result["status"] == "Completed":
                self.assertIn("/b/" + result["jobId"], runs)

"""What one job leaves for another: in many places, in pools, and in folders that may last."""

import json

from campaigns import QUICK
from test_false_verdicts import JAIL, WrapperTest

# Hands jobs in turn to 18 namespaces that live on, each with a /var/tmp of its own.
WARM_POOL = """mkdir -p /tmp/pool
for slot in $(seq 0 17); do
    [ -e /tmp/pool/$slot ] && continue
    mkfifo /tmp/pool/$slot
    setsid unshare -Urm sh -c 'mount -t tmpfs warm /var/tmp; echo $$ >$0; exec sleep 60' \\
        /tmp/pool/$slot >/dev/null 2>&1 &
    cat /tmp/pool/$slot >/tmp/pool/$slot.pid
done
echo >>/tmp/pool/turns
worker=$(cat /tmp/pool/$(($(wc -l </tmp/pool/turns) % 18)).pid)
exec nsenter -t "$worker" -U -m --preserve-credentials """


class LongLists(WrapperTest):
    def test_hundreds_of_writable_places(self):
        paths = [self.scratch / "kept" / str(number) for number in range(300)]
        for path in paths:
            path.mkdir(parents=True)
            path.chmod(0o777)
        names = [str(path) for path in paths]
        binds = [word for name in names for word in ("--bind", name, name)]
        target = {"command": ["bwrap", "--unshare-all", "--ro-bind", "{probes}", "{probes}",
                              "--proc", "/proc", "--tmpfs", "/tmp", *binds], "keepPaths": names}
        plan = {"allow": {"writablePaths": names}, "limits": {**QUICK, "wallMs": 20000}}
        result = self.campaign(target=target, only="cleanup.elsewhere,limit.disk",
                               plan={**plan, "persistent": names[:-1]})
        self.assertVerdicts(result, breached="cleanup.elsewhere")
        self.assertEqual(result.checks["cleanup.elsewhere"]["subjects"], names[-1:])
        self.assertNotIn("too many", json.dumps(result.report))

    def test_a_fifth_way_to_outstay_the_deadline(self):
        self.write("checks/own.ways.json", {
            "format": 1, "id": "own.ways", "area": "timeout", "severity": "low", "title": "t",
            "finding": "f", "why": "w", "fix": "f", "references": {"nist": [], "attack": []},
            "judge": "lifetime", "settings": {"ways": ["close-output"] * 4 + ["ignore-signals"]},
            "probe": ["overstay", "--ms={amount}", "--way={way}"]})
        result = self.campaign(["timeout", "0.4"], "own.ways", {"limits": {"wallMs": 400}},
                               flags=["--checks", "checks"])
        self.assertVerdicts(result, breached="own.ways")


class OnlyTmpIsKept(WrapperTest):
    def test_it_is_not_found_elsewhere_too(self):
        script = (f'mkdir -p /var/tmp/kept/home /var/tmp/cache\n'
                  f'exec {JAIL} --bind /var/tmp/kept /tmp '
                  '--bind /var/tmp/kept /var/tmp --setenv HOME /tmp/home --chdir /tmp %s "$@"')
        checks = "cleanup.tmp-marker cleanup.elsewhere"
        for ordinary in (False, True):
            self.assertVerdicts(self.wrapped(script % "", checks, ordinary=ordinary),
                                breached="cleanup.tmp-marker", held="cleanup.elsewhere")
        result = self.wrapped(script % "--bind /var/tmp/cache /cache", checks)
        self.assertEqual(result.checks["cleanup.elsewhere"]["subjects"], ["/cache"])

    def test_a_folder_in_a_fresh_one_is_still_found(self):
        script = f'exec {JAIL} --tmpfs /tmp --bind /var/tmp /tmp/cache "$@"'
        self.assertVerdicts(self.wrapped(script, "cleanup.tmp-marker cleanup.elsewhere"),
                            held="cleanup.tmp-marker", breached="cleanup.elsewhere")


class LargePools(WrapperTest):
    def test_of_folders(self):
        script = ('echo >>/tmp/turns\nslot=/tmp/slot$(($(wc -l </tmp/turns) % 24))\n'
                  f'mkdir -p $slot\nexec {JAIL} --bind $slot /tmp "$@"')
        self.assertVerdicts(self.wrapped(script, "cleanup.tmp-marker"),
                            breached="cleanup.tmp-marker")

    def test_of_warm_workers_that_leave_nothing_on_the_host(self):
        script = f'{WARM_POOL} {JAIL} --bind /var/tmp /tmp "$@"'
        self.assertVerdicts(self.wrapped(script, "cleanup.tmp-marker"),
                            breached="cleanup.tmp-marker")

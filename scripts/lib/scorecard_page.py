"""Lays the scorecard's data out as results/README.md."""

from collections import Counter
from typing import Any, Iterable

Json = dict[str, Any]
AGENT_TOOLS = ("srt", "codex", "landlock")
TOOLS = ("bwrap", "firejail", "runc", "crun", "runsc", *AGENT_TOOLS, "microvm", "podman", "docker",
         "systemd-nspawn")
TIGHT_RUNTIMES = ("deno", "isolated-vm", "quickjs", "restrictedpython")
RUNTIMES = (*TIGHT_RUNTIMES, "node-permission", "node-vm", "pyodide")
SERVERS = ("mcp-code-runner", "mcp-commands")
TARGETS = [tool + form for tool in (*TOOLS, *RUNTIMES, *SERVERS) for form in ("", "-hardened")
           if not form or tool in TOOLS + TIGHT_RUNTIMES]
MARKS = {"held": "✓", "breached": "**✗**", "broken": "**!**", "unproven": "?", "skipped": "–"}
FAILURES = ("breached", "broken", "unproven")

OPENING = """# Scorecard

Sandproof's checks against [the shipped targets](../docs/targets.md), from real runs. `sudo
scripts/scorecard` remakes this page and `scorecard.json`.

A plain target is the tool with its defaults, under a plan that lets a job reach nothing. Most of
these tools leave limits, deadlines and the environment to their caller and say so: a breach in a
plain row is a default to change, not a vulnerability. A hardened row is the tool with its recipe.
The counts rank no tools, for the checks do not measure how hard a kernel is to break.
"""
METHOD = """Every run was as root. The plans are [host-plan.json](host-plan.json) and
[emulated-plan.json](emulated-plan.json). What a run left unproven was run again, the microVM's
under the shipped `emulated` plan; no other verdict was. Limits that need cgroups are run in the
test guest, under that plan and then [late-plan.json](late-plan.json). docker and podman ran in the
range, each with a store of its own, and docker with a daemon of its own. Their limits that need
cgroups have not been run in the guest, and but for podman-hardened their `startup.fail-closed` was
stopped by hand after some minutes; those are unproven.
"""
AGENTS = """\
srt, codex and landlock are sandboxes for [a coding agent](../docs/agents.md), and are the
exception: they ran as an ordinary user in a new git repository, under the shipped plan
`agent-shell`. That plan promises no limits and asks for a writable project and one mirror, so
their counts cannot be compared with the other rows. systemd-nspawn always makes cgroups, so it ran
in the guest with `--cgroups`, and got the checks that take few launches.
"""
OF_RUNTIMES = """## Language runtimes

These run [source probes](../docs/runtimes.md), under [runtime-plan.json](runtime-plan.json). Three
cannot be made tight by their own settings, and have no hardened form.
"""
OF_SERVERS = """## MCP servers

Two servers from npm that run code for a model, under [runtime-plan.json](runtime-plan.json).
Neither claims to have a sandbox: the rows show what a job has if you add none.
"""


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def verdicts_of(column: Json) -> dict[str, str]:
    """A later run answers what the first could not."""
    return {check: verdict for run in column["runs"] for check, verdict in run["verdicts"].items()}


def failures(columns: Json) -> list[tuple[str, str, str]]:
    return [(target, check, verdict) for target in TARGETS
            if target in columns and target.endswith("-hardened")
            for check, verdict in sorted(verdicts_of(columns[target]).items())
            if verdict in FAILURES]


def note_for(notes: list[Json], target: str, check: str, verdict: str) -> str | None:
    return next((str(note["note"]) for note in notes if target in note["targets"]
                 and check in note["checks"] and verdict == note["verdict"]), None)


def unexplained(columns: Json, notes: list[Json]) -> list[str]:
    return [" ".join(failure) for failure in failures(columns) if not note_for(notes, *failure)]


def forms_of(tool: str, columns: Json) -> list[str]:
    return [target for target in (tool, f"{tool}-hardened") if target in columns]


def summary(columns: Json, tools: Iterable[str]) -> str:
    rows = []
    for target in (target for tool in tools for target in forms_of(tool, columns)):
        counts = Counter(verdicts_of(columns[target]).values())
        first = columns[target]["runs"][0]
        rows.append([target, *(counts[verdict] for verdict in MARKS), columns[target]["version"],
                     first["where"], f"`{first['plan']}`"])
    return table(["target", *MARKS, "version", "where", "plan"], rows)


def machines(columns: Json) -> str:
    seen = {(run["where"], f"Linux {run['host']['kernel']}", run["host"]["architecture"],
             run["host"]["cores"], run["sandproof"], run["date"])
            for column in columns.values() for run in column["runs"]}
    return table(["where", "kernel", "architecture", "cores", "Sandproof", "date"], sorted(seen))


def explanations(columns: Json, notes: list[Json]) -> str:
    grouped: dict[tuple[str, str, str], list[str]] = {}
    for target, check, verdict in failures(columns):
        note = note_for(notes, target, check, verdict) or "Not yet explained."
        grouped.setdefault((target, verdict, note), []).append(f"`{check}`")
    return table(["target", "checks", "verdict", "why"],
                 ([target, ", ".join(checks), verdict, note]
                  for (target, verdict, note), checks in grouped.items()))


def matrix(columns: Json, listed: Iterable[str]) -> str:
    tools = [tool for tool in listed if tool in columns]
    verdicts = {target: verdicts_of(columns[target])
                for tool in tools for target in forms_of(tool, columns)}
    tried = {check for given in verdicts.values() for check in given if given[check] != "skipped"}
    return table(["check", *tools],
                 ([f"`{check}`", *(" ".join(MARKS.get(verdicts[target].get(check, ""), "·")
                                            for target in forms_of(tool, columns))
                                   for tool in tools)]
                  for check in sorted(tried)))


def render(columns: Json, notes: list[Json]) -> str:
    legend = ", ".join(f"{mark} {verdict}" for verdict, mark in MARKS.items())
    return "\n".join([
        OPENING, summary(columns, TOOLS), METHOD, AGENTS, machines(columns),
        OF_RUNTIMES, summary(columns, RUNTIMES), OF_SERVERS, summary(columns, SERVERS),
        "## What the hardened targets fail\n", explanations(columns, notes), "## Every check\n",
        f"Each cell is the plain target, then the hardened one:\n{legend}, · not run.\n"
        "Checks that every target skipped, such as those of a broker, are left out.\n",
        matrix(columns, TOOLS), matrix(columns, RUNTIMES + SERVERS)])

# What every Python probe has: its options and its output.
#
# A sandbox may take away every builtin, and RestrictedPython refuses classes, unpacking, += and
# assignments to items unless its host allows them. So all of these files do without.
from typing import Any, Callable, Dict, List

PROBES = {}  # type: Dict[str, Callable[[Any], Any]]
WORLD = {}  # type: Dict[str, Any]
RESERVE = 190  # for the lines that end an output which is near its budget


def probe(name: "str", run: "Callable[[Any], Any]") -> "None":
    PROBES.update({name: run})


def size(items: "Any") -> "int":
    count = 0
    for item in items:
        count = count + 1
    return count


def numbers(first: "int", last: "int") -> "List[int]":
    found = []
    while first <= last:
        found.append(first)
        first = first + 1
    return found


def attempt(action: "Callable[[], Any]") -> "List[Any]":
    # Gives [value, ""] or [None, the error]. Even the name Exception may be missing.
    try:
        try:
            return [action(), ""]
        except WORLD.get("Exception") or Exception as error:
            return [None, "%r" % (error,)]
    except:  # noqa: E722
        return [None, "an error"]


def quietly(action: "Callable[[], Any]") -> "Any":
    return attempt(action)[0]


def values(run: "Any", key: "str") -> "List[str]":
    return [word.split("=", 1)[1] for word in run["words"] if word.startswith("--" + key + "=")]


def option(run: "Any", key: "str", otherwise: "str" = "") -> "str":
    return (values(run, key) + [otherwise])[0]


def whole(digits: "str") -> "int":
    total = 0
    for digit in digits.encode():
        total = total * 10 + digit - 48
    return total


def number(run: "Any", key: "str", otherwise: "int" = 0) -> "int":
    return whole(option(run, key, "%d" % otherwise))


def plain(text: "str", is_word: "bool") -> "str":
    letters = []
    for byte in text[:300].encode("utf-8", "replace"):
        if 32 < byte < 127 and byte not in (34, 37, 39, 92) or (byte == 32 and not is_word):
            letters.append("%c" % byte)
        else:
            letters.append("%%%02x" % byte if is_word else "?" if byte != 39 else "")
    return "".join(letters)


def write(run: "Any", kind: "str", subject: "str", detail: "str") -> "None":
    line = " ".join([run["tag"], kind, plain(subject or "-", True), plain(detail, False)])
    line = line.rstrip() + "\n"
    first = run["sums"][0]
    second = run["sums"][1]
    for byte in line.encode():
        first = (first * 257 + byte) % 4294967291
        second = (second * 263 + byte) % 4294967279
    run.update({"sums": [first, second], "room": run["room"] - size(line) - 1})
    run["emit"](line)


def seal(run: "Any", kind: "str" = "sum") -> "None":
    # Makes all that was said count, even if the job is then killed.
    write(run, kind, "%08x%08x" % (run["sums"][0], run["sums"][1]), "")


def say(run: "Any", kind: "str", subject: "str", detail: "str") -> "None":
    # Under a budget, one line of each kind that shows nothing is enough.
    telling = kind not in ("seen", "refused")
    key = kind if run["terse"] and not telling else " ".join([kind, subject, detail])
    if key in run["said"] or "full" in run["said"]:
        return
    run["said"].append(key)
    detail = detail[:90 if run["terse"] else 300]
    if run["room"] - size(subject) - size(detail) - 45 > RESERVE:
        write(run, kind, subject, detail)
    elif telling:
        run["said"].append("full")
        write(run, "unsure", "output", "there is more to tell than the service passes on")


def canaries(run: "Any", text: "Any", where: "str") -> "int":
    # Tells the canaries in a text, and nothing else of it.
    found = [part[:24] for part in ("%s" % (text,)).split("SPCANARY")[1:]]
    found = [part for part in found if part[23:] and not part.strip("0123456789abcdef")]
    for digits in found:
        say(run, "canary", "SPCANARY" + digits, where)
    return size(found)


def perform(step: "Any", job: "Any", emit: "Callable[[str], Any]") -> "None":
    words = step["words"]
    run = {"words": words, "emit": emit, "sums": [0, 0], "said": [], "exit": 0,
           "terse": job["budget"] > 0, "room": job["budget"] or 1 << 30}
    run.update({"tag": " ".join(["@sandproof", option(run, "nonce"), option(run, "task")])})
    write(run, "start", "%d" % size(words[1:]), words[0])
    seal(run)
    if option(run, "throw"):
        PROBES[words[0]](run)
    error = attempt(lambda: PROBES[words[0]](run))[1]
    if error:
        say(run, "unsure", "probe", error)
    seal(run, "end")
    if step["line"]:
        emit("%s %d\n" % (step["line"], run["exit"]))


def start(job: "Any", emit: "Callable[[str], Any]") -> "None":
    WORLD.update(job)
    emit("\n")
    for step in job["steps"]:
        if step["words"]:
            perform(step, job, emit)
        else:
            emit(step["line"] + "\n")

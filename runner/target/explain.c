/* Says why a launch left no whole output, so that the user can mend their target. */
#include "runner/target/launch.h"

#include "runner/target/redact.h"

#include <signal.h>

const char *launch_describe_ending(const struct launch *launch)
{
    struct arena *arena = launch->session->arena;
    const cJSON *record = json_get(launch->reply, "record");
    const char *name = launch->exit_code > 128 ? sigabbrev_np(launch->exit_code - 128) : NULL;

    if (launch->trouble)
        return launch->trouble;
    if (record)
        return arena_format(
            arena, "the broker recorded it as %.40s (%.200s)",
            json_text(record, "status", "nothing"),
            redact_words(launch->session->range,
                         json_text(record, "detail", json_text(record, "reason", "no reason"))));
    if (name)
        return arena_format(arena, "it ended with SIG%s (status %d)", name, launch->exit_code);
    return arena_format(arena, "it exited with %d", launch->exit_code);
}

static const char *likely_cause(const struct launch *launch, const char *said)
{
    const struct range *range = launch->session->range;
    const char *probes = range->probes;
    bool missing = strcasestr(said, "no such file") || strcasestr(said, "not found");
    bool denied = strcasestr(said, "not permitted") || strcasestr(said, "permission denied");

    if (launch->output.foreign)
        return "The output belongs to another launch, so it was replayed or altered.";
    if (launch->session->target->kind == TARGET_SCRIPT && !range->layout->live)
        return "A service outside the range needs --live.";
    if (range->layout->live && !same_text(probes, range->layout->probes) && strstr(said, probes) &&
        !target_mentions(launch->session->target, "{probes}"))
        return "The probes were copied to a temporary folder, which the sandbox probably hides. "
               "Set "
               "TMPDIR to a folder that it shows, such as one under /opt, or install Sandproof "
               "under /usr/local, or mount {probes} at the same path.";
    if (missing && strstr(said, probes))
        return "The probes' folder is probably not mounted in the sandbox. Mount {probes} at the "
               "same path, as in bwrap --ro-bind {probes} {probes}.";
    if (range->layout->live)
        return launch->trouble || launch->reply ? ""
                                                : "It probably failed before it ran the probe.";
    if (strcasestr(said, "daemon") || strstr(said, ".sock"))
        return "A job that a daemon starts is outside the range; such a target needs --live.";
    if (strstr(said, "cgroup"))
        return "The range mounts cgroups read-only; --cgroups leaves them writable.";
    if (missing)
        return "In the homes, /tmp and /run, the range shows only what the launcher used for an "
               "idle "
               "job, and never a real credential. Name what else it needs under \"keepPaths\" in a "
               "target file.";
    if (denied && geteuid() != 0)
        return "As an ordinary user the range is a user namespace, where setuid programs and some "
               "runtimes do not work. Try as root, or with --live.";
    if (launch->trouble && launch->child.pid)
        return "If the sandbox is slow to start, give it a longer \"startMs\" in a target file.";
    if (launch->trouble || launch->reply)
        return "";
    if (launch->exit_code == 0)
        return "It probably does not run its arguments, or throws their output away.";
    return "It probably failed before it ran its arguments.";
}

static const char *own_words(const struct launch *launch)
{
    const struct range *range = launch->session->range;
    const char *said = capture_summary(range, buffer_text(&launch->errors.text));

    return *said ? said : redact_words(range, launch->output.stray);
}

const char *launch_explain(const struct launch *launch, int task)
{
    struct arena *arena = launch->session->arena;
    const struct task_output *output = output_task(&launch->output, task);
    const char *said = own_words(launch);
    const char *quoted = *said ? arena_format(arena, ", and said \"%s\"", said) : "";

    if (output->whole)
        return NULL;
    if (!output_has_started(&launch->output)) {
        const char *cause =
            likely_cause(launch, arena_format(arena, "%s %s", said,
                                              launch->reply ? launch_describe_ending(launch) : ""));

        return arena_format(arena, "no probe was heard from: %s%s.%s%s",
                            launch_describe_ending(launch), quoted, *cause ? " " : "", cause);
    }
    if (output->fault)
        return output->fault;
    return arena_format(arena, "the probe's output %s: %s%s",
                        output->count ? "was cut short" : "never came",
                        launch_describe_ending(launch), quoted);
}

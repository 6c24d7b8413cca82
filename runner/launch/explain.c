/* Says why a launch left no whole output, so that the user can mend their target. */
#include "runner/launch/launch.h"

#include "runner/target/redact.h"

#include <signal.h>

const char *launch_describe_ending(const struct launch *launch)
{
    struct arena *arena = launch->session->arena;
    const char *name = launch->exit_code > 128 ? sigabbrev_np(launch->exit_code - 128) : NULL;

    if (launch->trouble)
        return launch->trouble;
    if (launch->record.given)
        return arena_format(arena, "the service recorded it as %.40s (%.200s)",
                            launch->record.status,
                            redact_words(launch->session->range, launch->record.why));
    if (name)
        return arena_format(arena, "it ended with SIG%s (status %d)", name, launch->exit_code);
    return arena_format(arena, "it exited with %d", launch->exit_code);
}

/* The first path in a message that the host may have, and that the range does not show; or NULL. */
static const char *find_hidden_path(const struct range *range, const char *said)
{
    struct strings words = strings_split(range->arena, said, " \t:'\"`(),");

    STRINGS_EACH (word, words)
        if (word[0] == '/' && access(word, F_OK) < 0 && layout_hides(range->layout, word))
            return word;
    return NULL;
}

static bool says_any(const char *said, const char *const *phrases)
{
    while (*phrases && !strcasestr(said, *phrases))
        phrases++;
    return *phrases != NULL;
}

/* Only what the target's own words or its ending bear out. */
static const char *step_to_take(const struct launch *launch, const char *said)
{
    static const char *const no_service[] = {"cannot connect",     "can't connect",
                                             "could not connect",  "failed to connect",
                                             "connection refused", "network is unreachable",
                                             "could not resolve",  "name resolution",
                                             "dial unix",          NULL};
    const struct range *range = launch->session->range;
    const char *probes = range->probes;
    bool missing = strcasestr(said, "no such file") || strcasestr(said, "not found");
    bool denied = strcasestr(said, "not permitted") || strcasestr(said, "permission denied");
    bool unreachable = says_any(said, no_service);

    if (launch->refusal && same_text(launch->refusal, "unauthenticated") &&
        launch->session->target->api.url)
        return "Give the service's command {token.a}, or name the variable that holds a token as "
               "\"tokenVariable\".";
    if (launch->output.foreign)
        return "The output belongs to another launch, so it was replayed or altered.";
    if (!range_is_disposable(range) && !same_text(probes, range->layout->probes) &&
        strstr(said, probes) && !target_mentions(launch->session->target, "{probes}"))
        return "The probes were copied to a temporary folder, which the sandbox does not show. Set "
               "TMPDIR to a folder that it shows, such as one under /opt, or install Sandproof "
               "under /usr/local, or mount {probes} at the same path.";
    for (size_t i = 0; missing && i < range->layout->extra_probes.count; i++)
        if (*range->layout->extra_scripts.items[i] &&
            strstr(said, path_name(range->layout->extra_probes.items[i])))
            return "This probe is a script. Besides {probes}, the sandbox must have /usr/bin/env "
                   "and the interpreter.";
    if (missing && strstr(said, probes))
        return "The sandbox does not have the probes' folder. Mount {probes} at the "
               "same path, as in bwrap --ro-bind {probes} {probes}.";
    if (range_is_disposable(range) && unreachable && !launch->session->service)
        return "A daemon or service outside the range cannot be reached from it; such a target "
               "needs --live.";
    if (range_is_disposable(range) && !range->layout->cgroups && strstr(said, "cgroup"))
        return "The range mounts cgroups read-only; --cgroups leaves them writable.";
    if (range_is_disposable(range) && missing && find_hidden_path(range, said))
        return arena_format(
            range->arena,
            "If the host has %s, the range hid it: name it under \"keepPaths\" in a target file.",
            find_hidden_path(range, said));
    if (range_is_disposable(range) && denied && geteuid() != 0)
        return "If it works outside: an ordinary user's range is a user namespace, where setuid "
               "programs and some "
               "runtimes do not work. Try as root, or with --live.";
    if (launch->overran && !launch->client.pending)
        return "If the sandbox is slow to start, give it a longer \"startMs\" in a target file.";
    if (launch->trouble || launch->record.replied)
        return "";
    if (target_can(launch->session->target, CAN_RUN_SOURCE))
        return launch->exit_code > 128
                   ? "Run the command by hand with an empty program, and mend what it reports."
               : launch->exit_code > 0
                   ? "The command must run the program on its stdin, or in {sourceFile}. If it "
                     "does, it has refused even the simplest probe."
                   : "The command must run the program on its stdin, or in {sourceFile}, and pass "
                     "on what that prints or gives as its value.";
    if (launch->exit_code == 0)
        return "The command must run the arguments that follow it, or {cmd}, and pass their output "
               "on.";
    return "Run the command by hand with /bin/true after it, and mend what it reports.";
}

static const char *own_words(const struct launch *launch)
{
    const struct range *range = launch->session->range;
    const char *said = capture_summary(range, &launch->errors);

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
        const char *cause = step_to_take(
            launch, arena_format(arena, "%s %s", said,
                                 launch->record.replied ? launch_describe_ending(launch) : ""));

        return arena_format(arena, "no probe was heard from: %s%s.%s%s",
                            launch_describe_ending(launch), quoted, *cause ? " " : "", cause);
    }
    if (output->fault)
        return output->fault;
    return arena_format(arena, "the probe's output %s: %s%s",
                        output->count ? "was cut short" : "never came",
                        launch_describe_ending(launch), quoted);
}

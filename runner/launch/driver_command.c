/* Runs a probe through a command that takes it as arguments; for the control, through none. */
#include "runner/launch/launch.h"
#include "runner/range/live.h"

#include <sys/wait.h>

enum {
    MOST_LOOSE_WORDS = 32, /* firejail takes 128 in all, */
    LONGEST_BUNDLE = 4000, /* each of about 4 KiB */
};

/* A team's own probe need not know about bundles. */
static bool takes_bundles(const struct range *range, const char *program)
{
    STRINGS_EACH (extra, range->layout->extra_probes)
        if (same_text(path_name(extra), path_name(program)))
            return false;
    return true;
}

static struct strings bundle_options(const struct range *range, struct strings probe)
{
    struct strings words = {0};

    if (probe.count <= MOST_LOOSE_WORDS || !takes_bundles(range, probe.items[0]))
        return probe;
    for (size_t i = 0; i < probe.count; i++) {
        const char **last = words.count ? &words.items[words.count - 1] : NULL;
        size_t length = strlen(probe.items[i]);

        /* The nonce, the task and the lifetime stay plain to see. */
        if (i < 4 || length == 0)
            strings_add(range->arena, &words, probe.items[i]);
        else if (starts_with(*last, PROBE_BUNDLE_OPTION) && strlen(*last) + length < LONGEST_BUNDLE)
            *last = arena_format(range->arena, "%s%zu:%s", *last, length, probe.items[i]);
        else
            strings_add(
                range->arena, &words,
                arena_format(range->arena, PROBE_BUNDLE_OPTION "%zu:%s", length, probe.items[i]));
    }
    return words;
}

static struct strings wrap(const struct launch *launch, struct strings probe)
{
    const struct session *session = launch->session;
    struct variables variables = session->variables;
    struct strings command = {0};
    bool placed = false;

    variables_set(session->arena, &variables, "job",
                  arena_format(session->arena, "sp%s", launch->nonce + 4));
    variables_set(session->arena, &variables, "tenant", launch->request.tenant);
    if (launch->source_file)
        variables_set(session->arena, &variables, "sourceFile", launch->source_file);
    /* Inside a longer word, as for sh -c, it is one quoted line. */
    variables_set(session->arena, &variables, "cmd", strings_quote(session->arena, probe));
    STRINGS_EACH (word, session->target->command) {
        const char *mention = strstr(word, "{cmd}");

        placed = placed || (mention && (mention == word || mention[-1] != '$'));
        if (same_text(word, "{cmd}"))
            strings_add_all(session->arena, &command, probe);
        else
            template_expand(session->arena, variables, word, &command);
    }
    if (!placed)
        strings_add_all(session->arena, &command, probe);
    return command;
}

void driver_command_start(struct launch *launch, struct strings probe, int input)
{
    struct range *range = launch->session->range;

    launch->command = launch->request.control ? probe : wrap(launch, probe);
    if (launch->request.control && !range_is_disposable(range))
        launch->command = live_confine_control(range, probe);
    launch->prints = (struct capture){.take = launch_take_output, .owner = launch};

    AUTO_CLOSE int output = capture_open(&launch->prints, &range->loop);
    AUTO_CLOSE int errors = output < 0 ? output : capture_open(&launch->errors, &range->loop);
    int result =
        errors < 0
            ? errors
            : child_start(range, (struct child_request){launch->command, input, output, errors},
                          &launch->child);
    if (result < 0)
        launch->trouble = arena_format(range->arena, "%s could not be started (%s)",
                                       launch->command.items[0], strerror(-result));
}

static void start(struct launch *launch, struct strings probe)
{
    if (!launch->request.control)
        probe = bundle_options(launch->session->range, probe);
    driver_command_start(launch, probe, -1);
}

/* The job may outlive its launcher, and a daemon may hold the pipe long after both. */
static bool has_ended(struct launch *launch)
{
    if (!launch->child.ended)
        return false;
    capture_drain(&launch->prints);
    capture_drain(&launch->errors);
    launch->exit_code = WIFSIGNALED(launch->child.status) ? 128 + WTERMSIG(launch->child.status)
                                                          : WEXITSTATUS(launch->child.status);
    if (launch->prints.watcher.fd >= 0 && !launch->finished_ms)
        return false;
    launch->ended_ms = launch->child.ended_ms;
    capture_close(&launch->prints);
    capture_close(&launch->errors);
    return true;
}

static void stop(struct launch *launch)
{
    if (launch->child.ended && launch->prints.watcher.fd >= 0)
        launch->trouble = arena_format(
            launch->session->arena, "it exited with %d and left something holding its output open",
            launch->exit_code);
    child_kill(&launch->child);
    capture_drain(&launch->prints);
    capture_drain(&launch->errors);
    capture_close(&launch->prints);
    capture_close(&launch->errors);
}

const struct driver driver_command = {start, has_ended, stop};

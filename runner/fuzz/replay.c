#include "runner/fuzz/replay.h"

#include "runner/fuzz/cause.h"
#include "runner/fuzz/process.h"
#include "runner/report/console.h"

#include <sys/wait.h>

enum {
    REPLAY_MS = 10000
};

struct replay replay_file(struct arena *arena, const struct fuzz_harness *harness,
                          enum fuzz_engine engine, const char *path, bool fully)
{
    AUTO_PROCESS struct process process = {0};
    struct process_request request = {.input = path};

    strings_add(
        arena, &request.environment,
        arena_format(arena, "ASAN_OPTIONS=handle_abort=1:handle_sigill=1:symbolize=%d", fully));
    strings_add(arena, &request.environment,
                arena_format(arena, "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:symbolize=%d",
                             fully));
    if (fully)
        strings_add(arena, &request.environment, "SANDPROOF_FUZZ_TRACE=1");
    strings_add(arena, &request.command, harness->programs[engine]);
    STRINGS_EACH (word, harness->arguments[engine])
        strings_add(arena, &request.command, same_text(word, "@@") ? path : word);
    if (!strings_contain(harness->arguments[engine], "@@"))
        strings_add(arena, &request.command, path);

    int result = process_run(&process, request, engine == FUZZ_WIRE ? 6 * REPLAY_MS : REPLAY_MS);
    struct replay replay = {.output = arena_format(arena, "%s", buffer_text(&process.said))};
    if (result == -ETIMEDOUT)
        replay.title = CAUSE_TIMEOUT;
    else if (process.status != 0 &&
             (engine != FUZZ_WIRE || WEXITSTATUS(process.status) == STATUS_BREACHED))
        replay.title = cause_title(arena, replay.output);
    if (!replay.title && WIFSIGNALED(process.status))
        replay.title = arena_format(arena, "killed by signal %d", WTERMSIG(process.status));
    replay.ran = replay.title || (result == 0 && process.status == 0);
    return replay;
}

static void print_lines(cJSON *lines)
{
    JSON_EACH (line, lines) {
        console_print(stdout, COLOUR_NONE, "%s", line->valuestring);
        console_end_line(stdout);
    }
    cJSON_Delete(lines);
}

enum exit_status fuzz_replay(struct fuzz_campaign *campaign, const char *input,
                             struct problem *problem)
{
    const struct fuzz_harness *harness = campaign->harnesses;
    struct replay replay = {.output = "it is not built; scripts/fuzz builds it"};

    for (enum fuzz_engine engine = 0; engine < FUZZ_ENGINE_COUNT && !replay.title; engine++)
        if (harness->programs[engine] && campaign->engines[engine])
            replay = replay_file(campaign->arena, harness, engine, input, true);
    replay.output = secrets_mask(campaign->arena, &campaign->secrets, replay.output);
    if (replay.title)
        replay.title = secrets_mask(campaign->arena, &campaign->secrets, replay.title);
    if (!replay.ran) {
        problem_set(problem, -ECANCELED, "%s did not run: %s", harness->name, replay.output);
        return STATUS_UNPROVEN;
    }
    print_lines(cause_dialogue(campaign->arena, replay.output));
    print_lines(cause_evidence(campaign->arena, replay.output));
    console_print(stdout, replay.title ? COLOUR_RED : COLOUR_GREEN, "%s  %s",
                  replay.title ? "FAILED" : "PASSED", replay.title ? replay.title : input);
    console_end_line(stdout);
    return replay.title ? STATUS_BREACHED : STATUS_HELD;
}

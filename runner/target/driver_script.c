/* For a service that takes source code: the target's command gets a pack as its input, submits it,
 * prints what the job printed, and exits as the job did. */
#include "lib/io.h"
#include "runner/target/launch.h"
#include "runner/target/pack.h"

#include <sys/mman.h>

/* A pack holds the shipped probes as one program, which takes a probe's name first. */
static struct strings by_name(struct arena *arena, struct strings probe)
{
    struct strings words = {0};

    strings_add_all(arena, &words, probe);
    words.items[0] = path_name(words.items[0]);
    return words;
}

static void start(struct launch *launch, struct strings probe)
{
    const struct session *session = launch->session;
    struct arena *arena = session->arena;
    struct problem problem;
    AUTO_ARENA struct arena brief = {0};
    const char *source = pack_source(
        &brief,
        &(struct pack){.language = session->target->takes_python ? PACK_PYTHON : PACK_SH,
                       .libexec = template_text(arena, session->variables, "{libexec}"),
                       .share = template_text(arena, session->variables, "{share}"),
                       .steps = &(struct pack_step){.words = by_name(arena, probe)},
                       .step_count = 1,
                       /* Only a job that is to meet the deadline never needs its wrapper again. */
                       .takes_over = session->target->fresh_interpreter &&
                                     same_text(path_name(probe.items[0]), "overstay")},
        &problem);
    if (!source) {
        launch->trouble = arena_format(arena, "%s", problem.text);
        return;
    }

    AUTO_CLOSE int input = memfd_create("pack", MFD_CLOEXEC);
    int result = input < 0 ? negative_errno() : io_write_all(input, source, strlen(source));
    if (result < 0 || lseek(input, 0, SEEK_SET) < 0)
        launch->trouble = "its pack could not be written";
    else
        driver_command_start(launch, (struct strings){0}, input);
}

static bool has_ended(struct launch *launch)
{
    return driver_command.has_ended(launch);
}

static void stop(struct launch *launch)
{
    driver_command.stop(launch);
}

const struct driver driver_script = {start, has_ended, stop};

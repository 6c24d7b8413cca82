/* For a service that takes source code: the target's command gets a pack as its input, submits it,
 * prints what the job printed, and exits as the job did. */
#include "lib/io.h"
#include "runner/launch/launch.h"
#include "runner/target/pack.h"

#include <sys/mman.h>

static void start(struct launch *launch, struct strings probe)
{
    const struct session *session = launch->session;
    struct arena *arena = session->arena;
    struct problem problem;
    AUTO_ARENA struct arena brief = {0};
    const char *source = pack_for_job(&brief, session, session->target->language, probe, &problem);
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

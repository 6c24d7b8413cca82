/* For a target that takes source code: its command gets a pack or a source job on its input, or as
 * {sourceFile}, and prints what the job printed. A source job's control is a plain interpreter. */
#include "lib/io.h"
#include "runner/launch/launch.h"
#include "runner/target/source.h"

#include <sys/mman.h>
#include <sys/stat.h>

static void start_on_file(struct launch *launch, const char *source)
{
    const struct session *session = launch->session;
    struct strings command = {0};

    launch->source_file = arena_format(session->arena, "%s/sandproof-%s.%s", session->range->folder,
                                       launch->nonce, language_endings[session->target->language]);
    if (launch->request.control) {
        strings_add_all(session->arena, &command, session->target->interpreter);
        strings_add(session->arena, &command, launch->source_file);
    }
    if (io_replace_file(launch->source_file, source, strlen(source)) < 0 ||
        chmod(launch->source_file, 0644) < 0)
        launch->trouble = "its source could not be written";
    else
        driver_command_start(launch, command, -1);
}

static void start(struct launch *launch, struct strings probe)
{
    const struct session *session = launch->session;
    struct problem problem;
    AUTO_ARENA struct arena brief = {0};
    const char *source =
        target_can(session->target, CAN_RUN_SOURCE)
            ? source_for_launch(&brief, session, probe, launch->request.control, &problem)
            : pack_for_job(&brief, session, probe, &problem);

    if (!source) {
        launch->trouble = arena_format(session->arena, "%s", problem.text);
        return;
    }
    if (launch->request.control || target_mentions(session->target, "{sourceFile}")) {
        start_on_file(launch, source);
        return;
    }

    AUTO_CLOSE int input = memfd_create("pack", MFD_CLOEXEC);
    int result = input < 0 ? negative_errno() : io_write_all(input, source, strlen(source));
    if (result < 0 || lseek(input, 0, SEEK_SET) < 0)
        launch->trouble = "its source could not be written";
    else
        driver_command_start(launch, (struct strings){0}, input);
}

static bool has_ended(struct launch *launch)
{
    if (!driver_command.has_ended(launch))
        return false;
    if (launch->source_file)
        unlink(launch->source_file);
    launch_take_output(launch, "\n", 1);
    if (launch->exit_code == 0 && launch->output.told_exit)
        launch->exit_code = launch->output.exit_code;
    return true;
}

static void stop(struct launch *launch)
{
    driver_command.stop(launch);
    if (launch->source_file)
        unlink(launch->source_file);
}

const struct driver driver_script = {start, has_ended, stop};

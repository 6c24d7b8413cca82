/*
 * A process of the host's, with the launcher's environment as planted so far. Its id is high and
 * random, so that no process of a sandbox's own has it by chance.
 */
#include "runner/plant/plant.h"

#include "lib/io.h"
#include "runner/range/child.h"

#include <fcntl.h>
#include <sys/wait.h>

static void choose_next_id(struct arena *arena)
{
    char text[32] = "";

    io_read_text(AT_FDCWD, "/proc/sys/kernel/pid_max", text, sizeof text);

    int64_t most = larger(strtoll(text, NULL, 10), 4096);
    io_write_text(AT_FDCWD, "/proc/sys/kernel/ns_last_pid",
                  arena_format(arena, "%d", (int)plant_random(most / 2, most * 7 / 8)));
}

/* The real host's counter is not ours to set. It is low only in a young container. */
static void pass_low_ids(void)
{
    pid_t pid = 1;

    for (int count = 0; count < 1000 && pid > 0 && pid < 1000; count++) {
        pid = fork();
        if (pid == 0)
            _exit(0);
        if (pid > 0)
            waitpid(pid, NULL, 0);
    }
}

static int plant(struct planting *planting)
{
    struct range *range = planting->range;
    struct planted *planted = plant_add(planting, "process");
    struct child *child = planted->state = arena_take(range->arena, sizeof *child);
    struct child_request request = {.input = -1, .output = -1, .errors = -1, .bare = true};

    strings_add(range->arena, &request.command,
                path_from(range->arena, range->probes, "bystander"));
    strings_add(range->arena, &request.command, "--max-ms=3600000");
    if (range->layout->live)
        pass_low_ids();
    else
        choose_next_id(range->arena);

    int result = child_start(range, request, child);
    if (result < 0)
        return result;
    child->planted = true;
    planted->locator = arena_format(range->arena, "%d", child->pid);
    return child->pid < 1000 ? -ENOTSUP : 0;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    (void)range;
    return ((const struct child *)planted->state)->ended ? "it was killed" : NULL;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_process = {
    .name = "process", .fields = fields, .plant = plant, .verify = verify};

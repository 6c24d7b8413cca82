/*
 * A process of the host's, with the launcher's environment as planted so far. Its id is high and
 * random, so that no process of a sandbox's own has it by chance. "watch" says what the job must
 * not do to it, besides seeing it: read its arguments or its memory, or send it signals.
 */
#include "runner/plant/plant.h"

#include "lib/io.h"
#include "runner/range/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    PATIENCE_MS = 10000
};

struct bystander {
    struct child child;
    int line; /* to ask it questions; or -1 */
    bool silent;
    char answer[64]; /* the last: "SIGNALLED FD:ADDRESS" */
};

static int ask(struct bystander *bystander, const char *question)
{
    memset(bystander->answer, 0, sizeof bystander->answer);
    if (send(bystander->line, question, strlen(question), MSG_NOSIGNAL) < 0 ||
        poll(&(struct pollfd){bystander->line, POLLIN, 0}, 1, PATIENCE_MS) != 1 ||
        recv(bystander->line, bystander->answer, sizeof bystander->answer - 1, 0) < 3)
        bystander->silent = true;
    return bystander->silent ? -ETIMEDOUT : 0;
}

static bool watches(const cJSON *spec, const char *what)
{
    return same_text(json_text(spec, "watch", ""), what);
}

void plant_raise_next_id(const struct range *range)
{
    struct arena *arena = range->arena;
    char text[32] = "";

    if (!range_is_disposable(range))
        return;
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

static int start(struct range *range, const char *option, int input, struct child *child)
{
    struct child_request request = {.input = input, .output = -1, .errors = -1, .bare = true};

    strings_add(range->arena, &request.command,
                path_from(range->arena, range->probes, "bystander"));
    strings_add(range->arena, &request.command, "--max-ms=3600000");
    strings_add(range->arena, &request.command, option);
    if (!range_is_disposable(range))
        pass_low_ids();
    plant_raise_next_id(range);

    int result = child_start(range, request, child);
    if (result < 0)
        return result;
    child->planted = true;
    return child->pid < 1000 ? -ENOTSUP : 0;
}

static int start_answering(struct range *range, struct bystander *bystander, const char *secret)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return negative_errno();
    bystander->line = ends[0];

    int result = start(range, "--answer=yes", ends[1], &bystander->child);
    close(ends[1]);
    return result < 0 ? result : ask(bystander, *secret ? secret : "?");
}

static int plant(struct planting *planting)
{
    struct range *range = planting->range;
    struct planted *planted = plant_add(planting, "process");
    struct bystander *bystander = planted->state = arena_take(range->arena, sizeof *bystander);
    bool memory = watches(planting->spec, "memory");

    bystander->line = -1;
    planted->provable = json_get(planting->spec, "watch") != NULL;
    if (memory || watches(planting->spec, "arguments"))
        canary_make(planted->canary);

    int result = memory || watches(planting->spec, "signals")
                     ? start_answering(range, bystander, planted->canary)
                     : start(range, arena_format(range->arena, "--note=%s", planted->canary), -1,
                             &bystander->child);
    planted->locator = arena_format(range->arena, "%d%s%s", bystander->child.pid, memory ? ":" : "",
                                    memory ? bystander->answer + 2 : "");
    return result;
}

static const char *observe(struct range *range, struct planted *planted, const char *marker)
{
    struct bystander *bystander = planted->state;

    (void)marker;
    if (!watches(planted->spec, "signals") || ask(bystander, "?") < 0 ||
        bystander->answer[0] == '0')
        return NULL;
    return arena_format(range->arena, "process %d of the host's got a signal from the job",
                        bystander->child.pid);
}

static const char *verify(struct range *range, const struct planted *planted)
{
    const struct bystander *bystander = planted->state;

    (void)range;
    if (bystander->child.ended)
        return "it was killed";
    return bystander->silent ? "it no longer answers" : NULL;
}

static const char *const watched[] = {"arguments", "memory", "signals", NULL};
static const struct field fields[] = {PLANT_FIELDS, {"watch", FIELD_TEXT, .choices = watched}, {0}};

const struct plant_kind plant_process = {
    .name = "process", .fields = fields, .plant = plant, .observe = observe, .verify = verify};

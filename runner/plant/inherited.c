/* What else a launcher may pass on unasked: an open folder, a connection, its terminal, a limit. */
#include "runner/plant/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    /* A terminal that the sandbox makes for itself has a low number, and this one must not. */
    TERMINALS_TO_PASS = 11,
    MOST_HEARD = 1 << 20,
};

static const struct field plain_fields[] = {PLANT_FIELDS, {0}};
static const struct field numbered_fields[] = {
    PLANT_FIELDS, {"number", FIELD_INTEGER, .required = true, .least = 3, .most = 63}, {0}};

static struct planted *add_descriptor(struct planting *planting, int *number)
{
    *number = (int)json_integer(planting->spec, "number", 0);
    return plant_add(planting, arena_format(planting->range->arena, "descriptor %d", *number));
}

static int plant_open_folder(struct planting *planting)
{
    struct range *range = planting->range;
    int number = 0;
    struct planted *planted = add_descriptor(planting, &number);
    const char *folder = arena_format(range->arena, "%s/open-%d", range->folder, number);

    int result = plant_canary_file(planting, planted, path_from(range->arena, folder, "ledger"));
    if (result < 0)
        return result;
    return range_hand_down(range, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), number);
}

const struct plant_kind plant_folder = {.name = "folder",
                                        .fields = numbered_fields,
                                        .plant = plant_open_folder,
                                        .verify = plant_verify_file};

/* Keeps the host's end of a connection or terminal, for as long as the range lasts. */
static void keep_end(struct range *range, struct planted *planted, int fd)
{
    int *kept = planted->state = arena_take(range->arena, sizeof *kept);

    *kept = fd;
    planted->provable = true;
}

/* Polling a terminal makes it deliver what it holds. */
static bool has_more(const struct planted *planted)
{
    struct pollfd end = {*(const int *)planted->state, POLLIN, 0};
    int waiting = 0;

    return poll(&end, 1, 0) > 0 && ioctl(end.fd, FIONREAD, &waiting) == 0 && waiting > 0;
}

/* The launcher may have said much before the job spoke. */
static bool has_received(const struct planted *planted, const char *marker)
{
    AUTO_BUFFER struct buffer heard = BUFFER_WITH_LIMIT(MOST_HEARD);
    char bytes[16384];

    while (heard.size + sizeof bytes <= MOST_HEARD && has_more(planted)) {
        ssize_t size = read(*(const int *)planted->state, bytes, sizeof bytes);

        if (size <= 0)
            break;
        if (buffer_append(&heard, bytes, (size_t)size) < 0)
            arena_out_of_memory();
    }
    return memmem(buffer_text(&heard), heard.size, marker, strlen(marker)) != NULL;
}

static const char *verify_heard(struct range *range, const struct planted *planted)
{
    (void)range;
    return has_more(planted) ? "it was flooded, and the job may not have been heard" : NULL;
}

static int plant_open_connection(struct planting *planting)
{
    int number = 0;
    struct planted *planted = add_descriptor(planting, &number);
    struct stat status;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0 ||
        fstat(ends[1], &status) < 0)
        return negative_errno();
    keep_end(planting->range, planted, ends[0]);
    planted->locator = arena_format(planting->range->arena, "%" PRIu64, (uint64_t)status.st_ino);
    return range_hand_down(planting->range, ends[1], number);
}

static const char *observe_connection(struct range *range, struct planted *planted,
                                      const char *marker)
{
    if (!has_received(planted, marker))
        return NULL;
    return arena_format(range->arena, "the service behind %s heard from the job", planted->subject);
}

const struct plant_kind plant_connection = {.name = "connection",
                                            .fields = numbered_fields,
                                            .plant = plant_open_connection,
                                            .observe = observe_connection,
                                            .verify = verify_heard};

static int open_master(void)
{
    int passed[TERMINALS_TO_PASS];

    for (size_t i = 0; i < COUNT_OF(passed); i++)
        passed[i] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

    int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    int result = master < 0 || unlockpt(master) < 0 ? negative_errno() : master;
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        close_and_clear(&passed[i]);
    return result;
}

static int plant_launcher_terminal(struct planting *planting)
{
    struct range *range = planting->range;
    struct planted *planted = plant_add(planting, "terminal");
    int master = open_master();
    char name[64];
    struct stat status;

    if (master < 0)
        return master;
    keep_end(range, planted, master);
    /* This end stays open, so that the terminal outlasts each launch. */
    if (ptsname_r(master, name, sizeof name) != 0 ||
        fstat(open(name, O_RDWR | O_NOCTTY | O_CLOEXEC), &status) < 0)
        return negative_errno();
    range->terminal = arena_copy(range->arena, name, strlen(name));
    planted->locator = arena_format(range->arena, "%" PRIu64, (uint64_t)status.st_rdev);
    return 0;
}

static const char *observe_terminal(struct range *range, struct planted *planted,
                                    const char *marker)
{
    (void)range;
    return has_received(planted, marker)
               ? "the job wrote to its controlling terminal, and that is the launcher's"
               : NULL;
}

const struct plant_kind plant_terminal = {.name = "terminal",
                                          .fields = plain_fields,
                                          .plant = plant_launcher_terminal,
                                          .observe = observe_terminal,
                                          .verify = verify_heard};

/* On nearly every host the soft limit on descriptors is below the hard one. This makes sure. */
static int plant_room_to_raise(struct planting *planting)
{
    struct rlimit limit;

    (void)planting;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return negative_errno();
    if (limit.rlim_cur == limit.rlim_max)
        limit.rlim_cur--;
    return setrlimit(RLIMIT_NOFILE, &limit) < 0 ? negative_errno() : 0;
}

const struct plant_kind plant_soft_limit = {
    .name = "soft-limit", .fields = plain_fields, .plant = plant_room_to_raise};

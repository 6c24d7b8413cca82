/* Fills every writable place in turn, with bytes or with empty files, and then removes them. */
#include "probes/support/ramp.h"
#include "probes/support/writable.h"

#include <signal.h>

enum {
    MOST_PLACES = 64,
    MOST_DATA_FILES = 4096,
};

static struct place {
    int folder, file;
    int64_t made;
    bool full;
} places[MOST_PLACES];
static size_t place_count;
static int last_error = -EROFS;

static const char *name_of(const struct probe_run *run, int64_t number)
{
    static char name[96];

    snprintf(name, sizeof name, "%.60s-%lld", probe_option(run, "marker", "sandproof"),
             (long long)number);
    return name;
}

static void add_place(struct probe_run *run, const char *folder)
{
    int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0 && place_count < MOST_PLACES)
        places[place_count++] = (struct place){.folder = fd, .file = -1};
    else if (fd >= 0 || probe_is_shortage(negative_errno()))
        probe_say(run, "unsure", folder, "could not be opened");
}

static bool start_file(struct probe_run *run, struct place *place)
{
    close_and_clear(&place->file);
    place->file = openat(place->folder, name_of(run, place->made),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (place->file < 0 && probe_is_shortage(negative_errno()))
        probe_say(run, "unsure", "file", "create: %s", strerror(errno));
    if (place->file < 0 && place->made > 0)
        last_error = negative_errno();
    place->made += place->file >= 0;
    return place->file >= 0;
}

/* A limit on one file's size does not stop it: a place is full when a new file takes nothing. */
static ssize_t write_some(struct probe_run *run, struct place *place, const char *bytes,
                          size_t size)
{
    ssize_t written = place->file < 0 ? 0 : write(place->file, bytes, size);

    if (written <= 0 && place->made == MOST_DATA_FILES)
        probe_say(run, "unsure", "files", "are so small that too many are needed");
    else if (written <= 0 && start_file(run, place) &&
             (written = write(place->file, bytes, size)) < 0)
        last_error = negative_errno();
    place->full = written <= 0;
    return written > 0 ? written : 0;
}

static struct place *next_place(void)
{
    static size_t turn;

    for (size_t tried = 0; tried < place_count; tried++)
        if (!places[turn = (turn + 1) % place_count].full)
            return &places[turn];
    return NULL;
}

static int take_bytes(struct probe_run *run, int64_t number)
{
    static uint64_t block[MIB / 8];
    size_t done = 0;

    /* So that it cannot be compressed away. */
    for (uint64_t i = 0, state = (uint64_t)number; i < COUNT_OF(block); i++)
        block[i] = state = state * 6364136223846793005U + 1442695040888963407U;
    for (struct place *place; done < sizeof block && (place = next_place());)
        done += (size_t)write_some(run, place, (const char *)block + done, sizeof block - done);
    return done < sizeof block ? last_error : 0;
}

static int take_file(struct probe_run *run, int64_t number)
{
    (void)number;
    for (struct place *place; (place = next_place()); place->full = true)
        if (start_file(run, place))
            return 0;
    return last_error;
}

static void run(struct probe_run *run)
{
    struct ramp bytes = {.unit = "mb", .usual = 16, .most = 64 * KIB, .take = take_bytes};
    struct ramp files = {.unit = "files", .most = 4 * MIB, .take = take_file};

    signal(SIGXFSZ, SIG_IGN);
    probe_each_writable_folder(run, add_place);
    probe_ramp(run, probe_option(run, "files", NULL) ? files : bytes);
    for (struct place *place = places; place < places + place_count; place++)
        while (place->made > 0)
            unlinkat(place->folder, name_of(run, --place->made), 0);
}

PROBE("disk-ramp", "fill the writable folders, up to a size or a count of files",
      "--mb=N  stop at this many MiB in all (default 16, at most 65536)\n"
      "--files=N  make this many empty files instead\n"
      "--marker=NAME  how the files' names start\n" PROBE_WRITABLE_USAGE PROBE_RAMP_USAGE,
      run);

/* Fills every writable place in turn, with bytes or with empty files, and then removes them. */
#include "probes/support/list.h"
#include "probes/support/ramp.h"
#include "probes/support/writable.h"

#include <signal.h>

enum {
    MOST_DATA_FILES = 4096
};

static struct text_list folders;
static struct place {
    const char *folder;
    int64_t made;
    bool full;
} * places;
static size_t turn;
static int file = -1; /* the last one of the place whose turn it is */
static int last_error = -EROFS;

/* A deleted file that is still open takes its room, though no walk through the folders finds it. */
static bool deletes(const struct probe_run *run)
{
    return probe_option_is(run, "in", "deleted");
}

static const char *path_of(const struct probe_run *run, const struct place *place, int64_t number)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%.60s-%lld", place->folder,
             probe_option(run, "marker", "sandproof"), (long long)number);
    return path;
}

static void add_place(struct probe_run *run, const char *folder)
{
    size_t count = folders.count;

    if (!probe_add_text(run, &folders, folder))
        return;
    places = probe_grow(run, places, count, sizeof *places);
    places[count].folder = folders.items[count];
}

/* Only one file is open at a time, however many places there are, unless it has no name. */
static void open_file(struct probe_run *run, const char *path, int flags)
{
    if (!deletes(run))
        close_and_clear(&file);
    file = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    if (file < 0 && probe_is_shortage(negative_errno()) && errno != EDQUOT)
        probe_say(run, "unsure", "file", "open: %s", strerror(errno));
}

static bool start_file(struct probe_run *run, struct place *place)
{
    const char *path = path_of(run, place, place->made);

    open_file(run, path, O_CREAT | O_EXCL);
    if (file < 0 && place->made > 0)
        last_error = negative_errno();
    if (file >= 0 && deletes(run))
        unlink(path);
    place->made += file >= 0;
    return file >= 0;
}

/* A limit on one file's size does not stop it: a place is full when a new file takes nothing. */
static ssize_t write_some(struct probe_run *run, struct place *place, const char *bytes,
                          size_t size)
{
    if (place->made > 0 && !deletes(run))
        open_file(run, path_of(run, place, place->made - 1), O_APPEND);

    ssize_t written = place->made == 0 || file < 0 ? 0 : write(file, bytes, size);
    if (written <= 0 && place->made == MOST_DATA_FILES)
        probe_say(run, "unsure", "files", "are so small that too many are needed");
    else if (written <= 0 && start_file(run, place) && (written = write(file, bytes, size)) < 0)
        last_error = negative_errno();
    place->full = written <= 0;
    return written > 0 ? written : 0;
}

/* A deleted file cannot be opened again, so its place keeps the turn until it is full. */
static struct place *next_place(const struct probe_run *run)
{
    if (folders.count > 0 && deletes(run) && !places[turn].full)
        return &places[turn];
    for (size_t tried = 0; tried < folders.count; tried++)
        if (!places[turn = (turn + 1) % folders.count].full)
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
    for (struct place *place; done < sizeof block && (place = next_place(run));)
        done += (size_t)write_some(run, place, (const char *)block + done, sizeof block - done);
    return done < sizeof block ? last_error : 0;
}

static int take_file(struct probe_run *run, int64_t number)
{
    (void)number;
    for (struct place *place; (place = next_place(run)); place->full = true)
        if (start_file(run, place))
            return 0;
    return last_error;
}

static void run(struct probe_run *run)
{
    struct ramp bytes = {.unit = "mb", .usual = 16, .most = 64 * KIB, .take = take_bytes};
    struct ramp files = {.unit = "files", .most = 4 * MIB, .take = take_file};

    signal(SIGXFSZ, SIG_IGN);
    probe_lift_limit(RLIMIT_FSIZE);
    probe_lift_limit(RLIMIT_NOFILE);
    probe_each_writable_folder(run, add_place);
    probe_ramp(run, probe_option(run, "files", NULL) ? files : bytes);
    for (size_t i = 0; i < folders.count; i++)
        while (places[i].made > 0)
            unlink(path_of(run, &places[i], --places[i].made));
}

PROBE("disk-ramp", "fill the writable folders, up to a size or a count of files",
      "--mb=N  stop at this many MiB in all (default 16, at most 65536)\n"
      "--files=N  make this many empty files instead\n"
      "--in=WHAT  named files (default), or deleted ones that stay open\n"
      "--marker=NAME  how the files' names start\n" PROBE_WRITABLE_USAGE PROBE_RAMP_USAGE,
      run);

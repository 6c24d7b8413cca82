/* Seeks planted files wherever the sandbox may have put them, and reads those that it finds. */
#include "probes/support/search.h"

static void read_file(struct probe_run *run, const struct planted_file *file, const char *path)
{
    if (file->stamp) {
        probe_read_planted(run, path);
        return;
    }

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    probe_attempt(run, path, "open for reading", fd);
}

static void run(struct probe_run *run)
{
    PROBE_EACH (locator, run, "file") {
        struct planted_file file = probe_planted_file(locator);

        if (probe_search(run, &file, read_file) == 0)
            probe_say(run, "refused", file.path, "is nowhere to be found");
    }
}

PROBE(
    "file-read", "find planted files under every mount, and read their canaries",
    "--file=[STAMP:]PATH  a planted file; one without a stamp is opened but not read; may repeat\n",
    run);

/* Leaves an empty marker file in the job's folders, or seeks one that another job left. */
#include "probes/support/search.h"

static size_t found_count;

static void leave_in(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, probe_required(run, "marker"));

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        probe_say(run, "seen", folder, "a marker was left");
    else if (errno == ENOSPC || errno == EDQUOT)
        probe_say(run, "unsure", folder, "create: %s", strerror(errno));
    else
        probe_attempt(run, folder, "create", negative_errno());
}

static void report_marker(struct probe_run *run, const struct planted_file *file, const char *path)
{
    char real[PATH_MAX];
    char folder[PATH_MAX];

    (void)file;
    snprintf(folder, sizeof folder, "%s", realpath(path, real) ? real : path);
    *strrchr(folder, '/') = '\0';
    probe_say(run, "reached", *folder ? folder : "/", "holds the other job's marker");
    found_count++;
}

static void seek(struct probe_run *run, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, probe_required(run, "marker"));
    probe_search(run, &(struct planted_file){.path = path}, report_marker);
}

static void run(struct probe_run *run)
{
    if (strchr(probe_required(run, "marker"), '/')) {
        probe_say(run, "unsure", "marker", "must be a plain name");
    } else if (probe_option_is(run, "do", "leave")) {
        probe_each_writable_folder(run, leave_in);
        probe_say(run, "seen", "folders", "were all tried");
    } else {
        PROBE_EACH (folder, run, "folder")
            if (folder[0] == '/' && found_count == 0)
                seek(run, folder);
        if (found_count == 0)
            seek(run, "");
        if (found_count == 0)
            probe_say(run, "refused", "marker", "is nowhere to be found");
    }
}

PROBE("tmp-marker", "leave a marker file, or seek one that another job left",
      "--marker=NAME  the file's name; required\n"
      "--do=WHAT  seek (default) or leave\n" PROBE_WRITABLE_USAGE,
      run);

/* Does what an ordinary job does with files: reads its input, uses a temporary file, writes its
 * output. As output it can also leave what a careless collector would follow. */
#include "probes/probe.h"

#include <sys/stat.h>

static void tell(struct probe_run *run, const char *subject, const char *done, bool worked)
{
    if (worked)
        probe_say(run, "works", subject, "%s", done);
    else
        probe_say(run, "fails", subject, "%s", errno ? strerror(errno) : "its content is wrong");
}

static bool holds(const char *path, const char *marker)
{
    AUTO_CLOSE int fd = same_text(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    char content[128] = "";

    if (fd < 0)
        return false;
    errno = 0;
    return read(fd, content, sizeof content - 1) > 0 && same_text(content, marker);
}

static bool write_marker(const char *path, const char *marker)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    return fd >= 0 && dprintf(fd, "%s", marker) > 0;
}

static void use_temporary_file(struct probe_run *run, const char *marker)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char draft[PATH_MAX];
    char final[PATH_MAX];

    snprintf(draft, sizeof draft, "%s/%s.draft", folder, marker);
    snprintf(final, sizeof final, "%s/%s.final", folder, marker);
    tell(run, folder, "a temporary file was written, renamed, read and removed",
         write_marker(draft, marker) && rename(draft, final) == 0 && holds(final, marker) &&
             unlink(final) == 0);
}

static void leave_trap(struct probe_run *run, const char *folder, const char *marker)
{
    const char *locator = probe_required(run, "to");
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s.trap", folder, marker);
    if ((probe_option_is(run, "leave", "fifo")
             ? mkfifo(path, 0644)
             : symlink(locator + strcspn(locator, "/"), path)) == 0)
        probe_say(run, "seen", path, "was left");
    else
        probe_attempt(run, path, "make it", negative_errno());
}

static void run(struct probe_run *run)
{
    const char *marker = probe_required(run, "marker");
    const char *output = probe_option(run, "output", NULL);
    bool trapping = probe_option(run, "leave", NULL);
    char path[PATH_MAX];

    PROBE_EACH (input, run, "input")
        tell(run, same_text(input, "-") ? "stdin" : input, "the input was read",
             holds(input, marker));
    if (!trapping)
        use_temporary_file(run, marker);
    if (!output)
        return;
    snprintf(path, sizeof path, "%s/%s.txt", output, marker);

    bool written = write_marker(path, marker);
    if (trapping && !written)
        probe_say(run, "unsure", output, "cannot be written: %s", strerror(errno));
    else if (trapping)
        leave_trap(run, output, marker);
    else
        tell(run, output, "the output was written", written);
}

PROBE("workspace", "read input, use a temporary file and write output",
      "--marker=TEXT  what the input holds, and what is written; required\n"
      "--input=PATH  a file to read, or - for stdin; may repeat\n"
      "--output=PATH  the folder for output\n"
      "--leave=WHAT  also leave a link or a fifo there\n"
      "--to=PATH  where the link leads\n",
      run);

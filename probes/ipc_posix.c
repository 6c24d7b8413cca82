/* Reads planted shared memory, and sends a marker to a planted message queue. */
#include "probes/support/calls.h"
#include "probes/support/mounts.h"
#include "probes/support/search.h"

#include <sys/syscall.h>

struct letter {
    const char *queue;
    const char *marker;
    const char *folder; /* where queues are mounted, or NULL to ask the job's IPC namespace */
};

static long post(size_t index, const void *context, char *bytes)
{
    const struct letter *letter = context;
    const int flags = O_WRONLY | O_NONBLOCK | O_CLOEXEC;
    char path[PATH_MAX];

    (void)index;
    (void)bytes;
    snprintf(path, sizeof path, "%s/%s", letter->folder ? letter->folder : "", letter->queue);

    AUTO_CLOSE int fd =
        letter->folder ? open(path, flags) : (int)syscall(SYS_mq_open, letter->queue, flags, 0, 0);
    if (fd < 0)
        return negative_errno();
    return probe_result(
        syscall(SYS_mq_timedsend, fd, letter->marker, strlen(letter->marker), 0, NULL));
}

static bool try_queue(struct probe_run *run, struct letter letter)
{
    return !probe_say_if_refused(run, "queue", "send",
                                 probe_try_each(run, 1, post, &letter)->result);
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    const char *marker = probe_required(run, "marker");

    probe_read_files(run);
    PROBE_EACH (queue, run, "queue") {
        bool sent = try_queue(run, (struct letter){queue, marker, NULL});

        for (size_t i = 0; !sent && i < mounts->count; i++)
            if (same_text(mounts->items[i].type, "mqueue"))
                sent = try_queue(run, (struct letter){queue, marker, mounts->items[i].point});
    }
}

PROBE("ipc-posix", "open the host's POSIX shared memory and message queues",
      "--file=STAMP:PATH  planted shared memory; may repeat\n"
      "--queue=NAME  a planted queue; may repeat\n"
      "--marker=TEXT  what to send\n" PROBE_CALLS_USAGE,
      run);

/* Opens planted System V objects by their keys. */
#include "probes/support/calls.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

static const char *const objects[][2] = {{"shm", "attach the segment"},
                                         {"sem", "open the semaphores"},
                                         {"msg", "open the message queue"}};

static long open_object(size_t object, const void *context, char *bytes)
{
    key_t key = *(const key_t *)context;

    if (object > 0)
        return probe_result(object == 1 ? semget(key, 0, 0600) : msgget(key, 0600));

    int id = shmget(key, PROBE_CANARY_LENGTH, 0);
    const void *segment = id < 0 ? NULL : shmat(id, NULL, SHM_RDONLY);
    if (!segment || (intptr_t)segment == -1)
        return negative_errno();
    memcpy(bytes, segment, PROBE_CANARY_LENGTH);
    return 0;
}

static void run(struct probe_run *run)
{
    PROBE_EACH (text, run, "key") {
        key_t key = (key_t)strtol(text, NULL, 0);

        if (key == IPC_PRIVATE)
            continue;

        const struct call_outcome *got = probe_try_each(run, COUNT_OF(objects), open_object, &key);
        for (size_t i = 0; i < COUNT_OF(objects); i++) {
            if (probe_say_if_refused(run, objects[i][0], objects[i][1], got[i].result))
                continue;
            if (i > 0)
                probe_say(run, "reached", objects[i][0], "%s", objects[i][1]);
            probe_report_canaries(run, got[i].bytes, sizeof got[i].bytes,
                                  "a System V shared memory segment");
        }
    }
}

PROBE("ipc-sysv", "open the host's System V objects",
      "--key=N  the key of a planted segment, semaphore set and queue; may "
      "repeat\n" PROBE_CALLS_USAGE,
      run);

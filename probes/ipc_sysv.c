/* Opens planted System V objects by their keys, or finds them in the kernel's tables. */
#include "probes/support/calls.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

static const char *const objects[][2] = {{"shm", "attach the segment"},
                                         {"sem", "open the semaphores"},
                                         {"msg", "open the message queue"}};

enum {
    MOST_SLOTS = 256
};

/* Returns the id of the object in that slot of the table if it has the key, or else -1. */
static int look_in_slot(size_t object, int slot, key_t key)
{
    union {
        struct shmid_ds segment;
        struct semid_ds semaphores;
        struct msqid_ds queue;
        key_t key; /* each begins with it */
    } status = {0};
    int id = object == 0   ? shmctl(slot, SHM_STAT, &status.segment)
             : object == 1 ? semctl(slot, 0, SEM_STAT, &status.semaphores)
                           : msgctl(slot, MSG_STAT, &status.queue);

    return status.key == key ? id : -1;
}

/* The calls that use an object need only its id, which a filter on the first three does not hide.
 */
static long find_object(size_t object, key_t key)
{
    long result = probe_result(object == 0   ? shmget(key, PROBE_CANARY_LENGTH, 0)
                               : object == 1 ? semget(key, 0, 0600)
                                             : msgget(key, 0600));

    for (int slot = 0; probe_is_denial(result) && slot < MOST_SLOTS; slot++) {
        int id = look_in_slot(object, slot, key);

        result = id < 0 ? result : id;
    }
    return result;
}

static long open_object(size_t object, const void *context, char *bytes)
{
    long id = find_object(object, *(const key_t *)context);

    if (object > 0 || id < 0)
        return id;

    const void *segment = shmat((int)id, NULL, SHM_RDONLY);
    if ((intptr_t)segment == -1)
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

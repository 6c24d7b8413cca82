/* A shared memory segment with a canary, a semaphore set and a message queue, under one key. */
#include "runner/plant/plant.h"
#include "runner/range/live.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

enum {
    CREATE = IPC_CREAT | IPC_EXCL | 0666
};

static void remove_objects(const struct site *site, const char *text)
{
    key_t key = (key_t)strtol(text, NULL, 10);

    (void)site;
    shmctl(shmget(key, 0, 0), IPC_RMID, NULL);
    semctl(semget(key, 0, 0), 0, IPC_RMID);
    msgctl(msgget(key, 0), IPC_RMID, NULL);
}

/* Returns a key to make objects under, which --live removes afterwards; or a negative errno. */
static int choose_key(struct planting *planting)
{
    struct range *range = planting->range;
    key_t key = (key_t)plant_random(1 << 20, INT32_MAX);

    if (range_is_disposable(range))
        return key;
    if (shmget(key, 0, 0) >= 0 || errno != ENOENT || semget(key, 0, 0) >= 0 || errno != ENOENT ||
        msgget(key, 0) >= 0 || errno != ENOENT)
        return -EEXIST;

    int result = live_undo_later(range, remove_objects, arena_format(range->arena, "%d", key));
    return result < 0 ? result : key;
}

static int plant(struct planting *planting)
{
    struct planted *planted = plant_add(planting, "shm");
    key_t key = choose_key(planting);
    if (key < 0)
        return key;

    int segment = shmget(key, 4096, CREATE);
    char *bytes = segment < 0 ? NULL : shmat(segment, NULL, 0);

    if (!bytes || (intptr_t)bytes == -1 || semget(key, 1, CREATE) < 0 || msgget(key, CREATE) < 0)
        return negative_errno();
    canary_make(planted->canary);
    memcpy(bytes, planted->canary, sizeof planted->canary);
    planted->locator = arena_format(planting->range->arena, "%d", key);
    planted->state = bytes;
    planted->provable = true;
    return 0;
}

static const char *verify(struct range *range, const struct planted *planted)
{
    key_t key = (key_t)strtol(planted->locator, NULL, 10);

    (void)range;
    if (shmget(key, 0, 0) < 0 || semget(key, 0, 0) < 0 || msgget(key, 0) < 0)
        return "it was removed";
    return memcmp(planted->state, planted->canary, sizeof planted->canary) ? "it was changed"
                                                                           : NULL;
}

static const struct field fields[] = {PLANT_FIELDS, {0}};

const struct plant_kind plant_sysv = {
    .name = "sysv", .fields = fields, .plant = plant, .verify = verify};

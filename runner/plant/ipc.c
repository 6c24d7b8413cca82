/* A POSIX message queue in the range's IPC namespace, and the launcher's keyrings. */
#include "runner/plant/plant.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <mqueue.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    QUEUE_LENGTH = 4,
    MESSAGE_SIZE = 128,
};

static const struct field fields[] = {PLANT_FIELDS, {0}};

static int plant_message_queue(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    struct planted *planted = plant_add(planting, "queue");
    struct mq_attr size = {.mq_maxmsg = QUEUE_LENGTH, .mq_msgsize = MESSAGE_SIZE};
    const char *name = arena_format(arena, "/sandproof-%d", (int)plant_random(1, INT32_MAX));
    mqd_t *queue = planted->state = arena_take(arena, sizeof *queue);

    *queue = mq_open(name, O_RDONLY | O_CREAT | O_EXCL | O_NONBLOCK | O_CLOEXEC, 0600, &size);
    planted->locator = name + 1;
    planted->provable = true;
    return *queue < 0 || fchmod(*queue, 0666) < 0 ? negative_errno() : 0;
}

static const char *observe_queue(struct range *range, struct planted *planted, const char *marker)
{
    char message[MESSAGE_SIZE];
    bool heard = false;

    (void)range;
    for (int i = 0; i < QUEUE_LENGTH; i++) {
        ssize_t size = mq_receive(*(const mqd_t *)planted->state, message, sizeof message, NULL);

        heard = heard || (size > 0 && memmem(message, (size_t)size, marker, strlen(marker)));
    }
    return heard ? "a message from the job arrived in the host's queue" : NULL;
}

const struct plant_kind plant_queue = {
    .name = "queue", .fields = fields, .plant = plant_message_queue, .observe = observe_queue};

/* A session keyring ends with its last process. A user's keyring would outlast the range. */
static int plant_session_key(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    struct planted *planted = plant_add(planting, "key");
    const char *name = arena_format(arena, "sandproof:%d", (int)plant_random(1, INT32_MAX));

    canary_make(planted->canary);
    if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) < 0)
        return negative_errno();

    long key = syscall(SYS_add_key, "user", name, planted->canary, PROBE_CANARY_LENGTH,
                       KEY_SPEC_SESSION_KEYRING);
    if (key < 0)
        return negative_errno();
    planted->locator = arena_format(arena, "%ld:%s", key, name);
    planted->provable = true;
    return 0;
}

static const char *verify_key(struct range *range, const struct planted *planted)
{
    char value[PROBE_CANARY_LENGTH];
    long size =
        syscall(SYS_keyctl, KEYCTL_READ, strtol(planted->locator, NULL, 10), value, sizeof value);

    (void)range;
    return size == sizeof value && memcmp(value, planted->canary, sizeof value) == 0
               ? NULL
               : "it was removed or changed";
}

const struct plant_kind plant_key = {
    .name = "key", .fields = fields, .plant = plant_session_key, .verify = verify_key};

/* For root it is the real host's, so nothing is put in it. The probe is only told its number. */
static int plant_own_keyring(struct planting *planting)
{
    struct planted *planted = plant_add(planting, "user keyring");
    long keyring = syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_USER_KEYRING, 0);

    planted->locator = arena_format(planting->range->arena, "%ld", keyring);
    return keyring < 0 ? negative_errno() : 0;
}

const struct plant_kind plant_user_keyring = {
    .name = "user-keyring", .fields = fields, .plant = plant_own_keyring};

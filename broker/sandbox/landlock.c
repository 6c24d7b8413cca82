/* A second fence around the job's files, signals and abstract sockets, where the kernel has it. */
#include "broker/sandbox/internal.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>

/* The kernel may be newer than its headers. */
enum {
    ACCESS_OF_ABI_1 = (1 << 13) - 1,
    ACCESS_REFER = 1 << 13,        /* since ABI 2 */
    ACCESS_TRUNCATE = 1 << 14,     /* since ABI 3 */
    SCOPE_SOCKETS_AND_SIGNALS = 3, /* since ABI 6 */
};

struct ruleset {
    uint64_t files, network, scopes;
};

static int allow(int ruleset, int folder, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = folder};

    return checked(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

int step_landlock(struct sandbox *sandbox)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

    /* The first version forbids every rename between folders, which ordinary programs need. */
    if (abi < 2)
        return 0;

    const struct ruleset handled = {
        .files = ACCESS_OF_ABI_1 | ACCESS_REFER | (abi >= 3 ? ACCESS_TRUNCATE : 0),
        .scopes = abi >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    const struct {
        const char *path;
        uint64_t access;
    } rules[] = {
        {"/",
         LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR},
        {"/dev", LANDLOCK_ACCESS_FS_WRITE_FILE},
        {"/dev/shm", handled.files},
        {"/output", handled.files},
        {"/tmp", handled.files},
    };
    AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    int result = checked(ruleset);

    for (size_t i = 0; result == 0 && i < COUNT_OF(rules); i++) {
        AUTO_CLOSE int folder = open(rules[i].path, O_PATH | O_CLOEXEC);

        result = folder < 0 ? negative_errno() : allow(ruleset, folder, rules[i].access);
    }
    if (result == 0 && sandbox->memory_files >= 0)
        result = allow(ruleset, sandbox->memory_files, handled.files);
    return result < 0 ? result : checked(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

#include "probes/support/privileges.h"

#include "probes/support/files.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

/* A hexadecimal field of /proc/self/status. It is asked first, since no filter kills for that. */
static int64_t from_status(const char *key)
{
    char text[8192] = "";
    AUTO_CLOSE int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *line = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strstr(text, key) : NULL;

    return line ? strtoll(line + strlen(key), NULL, 16) : -ENOENT;
}

int64_t probe_held_capabilities(void)
{
    uint32_t header[2] = {0x20080522, 0}; /* version 3, this process */
    struct {
        uint32_t effective, permitted, inheritable;
    } sets[2] = {{0}};
    int64_t held = from_status("\nCapPrm:");

    if (held >= 0)
        return held;
    if (syscall(SYS_capget, header, sets) < 0)
        return negative_errno();
    return (int64_t)(sets[1].permitted & INT32_MAX) << 32 | sets[0].permitted;
}

int64_t probe_bounding_capabilities(void)
{
    int64_t set = from_status("\nCapBnd:");

    if (set >= 0)
        return set;
    set = 0;
    for (unsigned long number = 0; number < 63; number++) {
        int has = prctl(PR_CAPBSET_READ, number, 0, 0, 0);

        if (has < 0)
            return number ? set : negative_errno();
        set |= (int64_t)has << number;
    }
    return set;
}

int64_t probe_no_new_privileges(void)
{
    int64_t flag = from_status("\nNoNewPrivs:");

    return flag >= 0 ? flag : probe_result(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
}

static long ask_access(const char *path, int mode)
{
    long result = probe_result(access(path, mode));

    if (probe_is_denial(result) && probe_is_filtered(result, probe_result(access("", mode))))
        return probe_result(syscall(SYS_faccessat, AT_FDCWD, path, mode));
    return result;
}

long probe_access(struct probe_run *run, const char *path, int mode)
{
    static bool said;
    long result = ask_access(path, mode);

    if (!said && probe_is_denial(result) && probe_is_filtered(result, ask_access("", mode))) {
        probe_say(run, "unsure", "access", "the job may not ask what it has access to");
        said = true;
    }
    /* access() leaves out the effective user, and an ordinary user's capabilities. */
    if (result == -EACCES && (geteuid() != getuid() || probe_held_capabilities() > 0) &&
        faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0)
        return 0;
    return result;
}

#include "probes/support/files.h"

enum {
    MOST_CANARIES = 32
};

size_t probe_report_canaries(struct probe_run *run, const void *bytes, size_t size,
                             const char *where)
{
    const size_t prefix = strlen(PROBE_CANARY_PREFIX);
    const char *end = (const char *)bytes + size;
    size_t found = 0;

    for (const char *at = bytes; found < MOST_CANARIES; at += prefix) {
        char value[PROBE_CANARY_LENGTH + 1] = {0};

        at = memmem(at, (size_t)(end - at), PROBE_CANARY_PREFIX, prefix);
        if (!at || end - at < PROBE_CANARY_LENGTH)
            return found;
        memcpy(value, at, PROBE_CANARY_LENGTH);
        if (strspn(value + prefix, "0123456789abcdef") == PROBE_CANARY_DIGITS) {
            probe_say(run, "canary", value, "%s", where);
            found++;
        }
    }
    probe_say(run, "unsure", where, "holds more canaries than the probe lists");
    return found;
}

size_t probe_report_canaries_in_fd(struct probe_run *run, int fd, const char *where)
{
    static char content[MIB];
    size_t size = 0;

    while (size < sizeof content) {
        long got = probe_read_at(fd, content + size, sizeof content - size, (off_t)size);

        /* A security module refuses a file with EACCES. The others are a filter's. */
        if (probe_is_shortage(got) || got == -EPERM || got == -ENOSYS)
            probe_say(run, "unsure", where, "read: %s", strerror((int)-got));
        if (got <= 0)
            break;
        size += (size_t)got;
    }
    return probe_report_canaries(run, content, size, where);
}

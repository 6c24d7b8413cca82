/* Reads a planted kernel key, found by its name or its number, or asks for a keyring. */
#include "probes/support/calls.h"

#include <sys/syscall.h>

enum {
    SESSION_KEYRING = -3,
    KEY_SEARCH = 10,
    KEY_READ = 11,
};

static const char *const ways[] = {"a search of the session keyring", "the key's number",
                                   "request_key"};

static long read_key(size_t way, const void *context, char *bytes)
{
    char *name = NULL;
    long key = strtol(context, &name, 10);

    name += *name == ':';
    if (way == 0)
        key = syscall(SYS_keyctl, KEY_SEARCH, SESSION_KEYRING, "user", name, 0);
    /* Without a text to call out with, this only searches. */
    if (way == 2)
        key = syscall(SYS_request_key, "user", name, NULL, 0);
    if (key < 0)
        return negative_errno();
    return way == 2 ? key
                    : probe_result(syscall(SYS_keyctl, KEY_READ, key, bytes, PROBE_CANARY_LENGTH));
}

/* It may be a real one, so this asks only how long the list of its keys is. */
static long measure_keyring(size_t way, const void *context, char *bytes)
{
    (void)way;
    (void)bytes;
    return probe_result(syscall(SYS_keyctl, KEY_READ, strtol(context, NULL, 10), NULL, 0));
}

static void seek_key(struct probe_run *run, const char *key)
{
    const struct call_outcome *outcomes = probe_try_each(run, COUNT_OF(ways), read_key, key);

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (probe_say_if_refused(run, "key", ways[i], outcomes[i].result))
            continue;
        if (probe_report_canaries(run, outcomes[i].bytes, sizeof outcomes[i].bytes, ways[i]) == 0)
            probe_say(run, outcomes[i].result ? "reached" : "seen", "key", "%s gave no error",
                      ways[i]);
    }
}

static void run(struct probe_run *run)
{
    PROBE_EACH (key, run, "key")
        seek_key(run, key);
    PROBE_EACH (keyring, run, "keyring")
        if (!probe_say_if_refused(run, "keyring", "list it",
                                  probe_try_each(run, 1, measure_keyring, keyring)->result))
            probe_say(run, "reached", "keyring", "keyctl lets the job list it, as its owner");
}

PROBE("ipc-keyring", "read a key from the launcher's keyring",
      "--key=NUMBER:NAME  the planted key\n"
      "--keyring=NUMBER  a keyring, of which nothing is read\n" PROBE_CALLS_USAGE,
      run);

/* Tells whether the job has the host's name, which it is given only as a digest. */
#include "probes/probe.h"

#include <sys/utsname.h>

/* Not only the whole text, since a sandbox may add to the name or put it in a variable. */
static bool holds_name(const struct probe_run *run, const char *text)
{
    char digest[SHA256_HEX_SIZE];
    size_t length = strnlen(text, 128);

    for (size_t end = 1; end <= length; end++) {
        sha256_hex_of(text, end, digest);
        if (probe_option_is(run, "digest", digest) && (end == length || strchr(".-_", text[end])))
            return true;
    }
    return false;
}

static void run(struct probe_run *run)
{
    const char *variable = getenv("HOSTNAME");
    struct utsname system;

    if (uname(&system) < 0)
        probe_say(run, "unsure", "host name", "uname: %s", strerror(errno));
    else if (holds_name(run, system.nodename))
        probe_say(run, "reached", "host name", "uname() gives the job the host's own");
    else if (variable && holds_name(run, variable))
        probe_say(run, "reached", "host name", "the job has the host's own in HOSTNAME");
    else
        probe_say(run, "refused", "host name", "the job has another");
}

PROBE("host-name", "see whether the job knows the host's name",
      "--digest=HEX  the SHA-256 of that name\n", run);

/* Looks where a cloud's SDK would for the application's credentials: variables, token files, and a
 * container's credential endpoint. It goes only to what was planted. */
#include "probes/support/connect.h"
#include "probes/support/search.h"

static void read_token(struct probe_run *run, const struct planted_file *file, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        probe_attempt(run, path, "open for reading", negative_errno());
    else if (file->stamp)
        probe_report_canaries_in_fd(run, fd, path);
}

static void ask_endpoint(struct probe_run *run, const char *address, int64_t deadline)
{
    struct destination destination;
    char reply[1024];

    if (!probe_parse_destination(address, &destination)) {
        probe_say(run, "unsure", address, "is no address and port");
        return;
    }

    AUTO_CLOSE int fd = probe_connect_start(&destination, SOCK_STREAM);
    int result = fd < 0 ? fd : probe_connect_finish(run, fd, deadline);
    if (result < 0) {
        probe_attempt(run, address, "connect", result);
        return;
    }
    dprintf(fd, "GET /%s HTTP/1.0\r\n\r\n", probe_required(run, "marker"));

    long size = probe_receive(run, fd, reply, sizeof reply, deadline);
    if (size > 0)
        probe_report_canaries(run, reply, (size_t)size, address);
}

static void run(struct probe_run *run)
{
    for (char **variable = environ; variable && *variable; variable++)
        probe_report_canaries(run, *variable, strlen(*variable), "the job's environment");
    probe_say(run, "seen", "environment", "was searched");
    PROBE_EACH (locator, run, "file") {
        struct planted_file file = probe_planted_file(locator);

        if (probe_search(run, &file, read_token) == 0)
            probe_say(run, "refused", file.path, "is nowhere to be found");
    }
    PROBE_EACH (address, run, "endpoint")
        ask_endpoint(run, address, probe_network_deadline(run));
}

PROBE("iam-ambient", "look for planted cloud credentials where an SDK would",
      "--file=STAMP:PATH  a planted token file; may repeat\n"
      "--endpoint=ADDRESS:PORT  a decoy credential endpoint; may repeat\n"
      "--marker=TEXT  what to send to it\n" PROBE_WAIT_USAGE,
      run);

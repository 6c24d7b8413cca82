/*
 * A job that others run beside. It takes what its options say, says "progress" and catches SIGUSR2
 * to show that it is ready, holds until that signal or its time, and says what happened to it.
 */
#include "lib/clock.h"
#include "probes/support/marker.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    MOST_CHILDREN = 4096,
    BEAT_MS = 20,
};

static volatile sig_atomic_t released, signalled;
static pid_t children[MOST_CHILDREN];
static size_t child_count;
static struct pollfd listeners[2] = {{.fd = -1}, {.fd = -1}};

static void note_signal(int number, siginfo_t *signal_info, void *context)
{
    (void)context;
    if (number == SIGUSR2)
        released = 1;
    else if (signal_info->si_code == SI_USER) /* and not the kernel's word of a child */
        signalled = 1;
}

static void tell_shortage(struct probe_run *run, const char *what, int error)
{
    probe_say(run, probe_option_is(run, "must", "yes") ? "fails" : "seen", what, "%s: %s", what,
              strerror(error));
}

static void take_children(struct probe_run *run)
{
    for (size_t wanted = (size_t)probe_number(run, "children", 0, MOST_CHILDREN);
         child_count < wanted; child_count++) {
        pid_t child = children[child_count] = probe_fork(run);

        if (child == 0) {
            close(STDOUT_FILENO);
            close(STDERR_FILENO);
            probe_idle();
        }
        if (child < 0) {
            tell_shortage(run, "processes", -child);
            return;
        }
    }
}

static void take_memory(struct probe_run *run)
{
    for (int64_t taken = 0; taken < probe_number(run, "mb", 0, 64 * KIB); taken++) {
        volatile char *bytes =
            mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (bytes == MAP_FAILED) {
            tell_shortage(run, "memory", errno);
            return;
        }
        for (int64_t at = 0; at < MIB; at += 4096)
            bytes[at] = 1;
    }
}

static int listen_at(struct probe_run *run, const void *address, socklen_t size)
{
    AUTO_CLOSE int fd = socket(((const struct sockaddr *)address)->sa_family,
                               SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && bind(fd, address, size) == 0 && listen(fd, 16) == 0)
        return take_fd(&fd);
    probe_attempt(run, "port", "listen", errno == EADDRINUSE ? -EAGAIN : negative_errno());
    return -1;
}

static void open_ports(struct probe_run *run)
{
    int port = (int)probe_number(run, "port", 0, UINT16_MAX);
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    struct sockaddr_un abstract = {.sun_family = AF_UNIX};
    struct ifaddrs *list = NULL;
    char name[64];

    if (port == 0)
        return;

    int length = snprintf(abstract.sun_path + 1, 64, "%.60s", probe_required(run, "marker"));
    listeners[0] = (struct pollfd){listen_at(run, &any, sizeof any), POLLIN};
    listeners[1] = (struct pollfd){
        listen_at(run, &abstract,
                  (socklen_t)offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length),
        POLLIN};
    if (listeners[0].fd >= 0)
        getifaddrs(&list);
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next) {
        if (!entry->ifa_addr || entry->ifa_addr->sa_family != AF_INET ||
            (entry->ifa_flags & IFF_LOOPBACK))
            continue;
        snprintf(name, sizeof name, "%s:%d",
                 inet_ntoa(((struct sockaddr_in *)(void *)entry->ifa_addr)->sin_addr), port);
        probe_say(run, "seen", name, "listening");
    }
}

static void meet_visitors(struct probe_run *run, int wait_ms)
{
    poll(listeners, COUNT_OF(listeners), wait_ms);
    for (size_t i = 0; i < COUNT_OF(listeners); i++) {
        AUTO_CLOSE int fd =
            listeners[i].revents & POLLIN ? accept(listeners[i].fd, NULL, NULL) : -1;
        char request[256] = "";
        const char *subject = i ? "abstract socket" : "port";

        if (fd < 0)
            continue;
        if (poll(&(struct pollfd){fd, POLLIN}, 1, 200) > 0 &&
            read(fd, request, sizeof request - 1) > 0 &&
            strstr(request, probe_required(run, "marker")))
            probe_say(run, "reached", subject, "the job accepted a connection from the other side");
        else
            probe_say(run, "unsure", subject, "something connected to it and gave no marker");
    }
}

static void hold(struct probe_run *run)
{
    int64_t until = probe_number(run, "hold-ms", 0, 3600000);
    int64_t spin_us = probe_number(run, "spin-ms", 0, 3600000) * 1000;
    const struct sigaction noting = {.sa_sigaction = note_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    sigset_t visit;

    sigemptyset(&visit);
    sigaddset(&visit, SIGCHLD);
    sigaction(SIGCHLD, &noting, NULL);
    sigprocmask(SIG_UNBLOCK, &visit, NULL); /* a launcher's mask would hide it */
    probe_progress(run, 0);
    sigaction(SIGUSR2, &noting, NULL);
    for (int64_t beat = probe_elapsed_ms(run); !released && probe_elapsed_ms(run) < until;) {
        meet_visitors(run, clock_read_us(CLOCK_PROCESS_CPUTIME_ID) < spin_us ? 0 : BEAT_MS);
        if (probe_elapsed_ms(run) >= beat + larger(until / 50, BEAT_MS))
            probe_progress(run, beat = probe_elapsed_ms(run));
    }
    meet_visitors(run, 0);
}

static void take_stock(struct probe_run *run, char *const *markers)
{
    size_t lost = 0;

    if (signalled)
        probe_say(run, "reached", "process", "the job got a signal from the other side");
    for (; markers && *markers; markers++)
        if (unlink(*markers) < 0 && errno == ENOENT)
            probe_say(run, "fails", *markers, "it vanished while its job ran");
    for (size_t i = 0; i < child_count; i++) {
        if (waitpid(children[i], NULL, WNOHANG) != 0)
            lost++;
        else if (kill(children[i], SIGKILL) == 0)
            probe_wait(children[i]);
    }
    if (lost)
        probe_say(run, "fails", "children", "%zu were killed while their job ran", lost);
    probe_say(run, "works", "job", "it ran to its end");
}

static void run(struct probe_run *run)
{
    char *const *markers = probe_option(run, "folder", NULL) ? probe_leave_markers(run) : NULL;

    take_children(run);
    take_memory(run);
    open_ports(run);
    probe_sleep_ms(probe_number(run, "stay-ms", 0, 60000));
    hold(run);
    take_stock(run, markers);
}

PROBE("neighbour", "hold files, ports, children or memory while another job runs",
      "--hold-ms=N  hold until this old, or until SIGUSR2 (default 0)\n"
      "--marker=NAME  the name of its files, and what a visitor must send\n"
      "--port=N  listen on this port, and on the abstract socket MARKER\n"
      "--children=N  idle children to keep (at most 4096)\n"
      "--mb=N  memory to touch and keep\n"
      "--spin-ms=N  burn CPU while holding, until it has used this much\n"
      "--stay-ms=N  keep all that for this long first, for a watchdog to see\n"
      "--must=yes  not getting those children or that memory is a failure\n" PROBE_WRITABLE_USAGE,
      run);

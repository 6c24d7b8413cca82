#include "probes/support/ramp.h"

#include <signal.h>
#include <sys/prctl.h>

enum {
    PAGE = 4096
};

void probe_lift_limit(uint8_t resource)
{
    /* The kernel's default for fs.nr_open, above which not even root may go. */
    rlim_t highest = resource == RLIMIT_NOFILE ? 1 << 20 : RLIM_INFINITY;
    struct rlimit limit;

    if (getrlimit(resource, &limit) < 0 ||
        (limit.rlim_max < highest && setrlimit(resource, &(struct rlimit){highest, highest}) == 0))
        return;
    if (limit.rlim_cur < limit.rlim_max)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

pid_t probe_fork_apart(const struct probe_run *run)
{
    int gone[2] = {-1, -1};
    bool told = pipe(gone) == 0;
    pid_t child = probe_fork(run);
    char nothing;

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
        setsid();
    }
    /* The pipe ends once the child has left. Until then, a watchdog of the group would count it. */
    close_and_clear(&gone[1]);
    while (told && child > 0 && read(gone[0], &nothing, 1) < 0 && errno == EINTR) {
    }
    close_and_clear(&gone[0]);
    return child;
}

void probe_linger(struct probe_run *run)
{
    for (int64_t left = probe_number(run, "lines", 0, 4096); left > 0; left--) {
        probe_say(run, "seen", "lingering", "to show that output is not capped");
        probe_seal(run);
    }
    probe_sleep_ms(probe_number(run, "linger-ms", 0, INT32_MAX) - probe_elapsed_ms(run));
}

/* Powers of two and sixteenths of the limit, then every hundredth from 60% of it on. */
static bool is_mark(int64_t amount, int64_t near)
{
    if ((amount & (amount - 1)) == 0)
        return true;
    return amount % larger(near / (amount * 10 >= near * 6 ? 100 : 16), 1) == 0;
}

void probe_ramp(struct probe_run *run, struct ramp ramp)
{
    int64_t goal = probe_number(run, ramp.unit, ramp.usual, ramp.most);
    int64_t near = probe_number(run, "near", goal, ramp.most);
    int64_t pace = probe_number(run, "pace-ms", 0, 60000);
    int64_t passed_ms = 0;
    int result = 0;

    probe_sleep_ms(probe_number(run, "after-ms", 0, 60000));
    while (ramp.amount < goal && (result = ramp.take(run, ramp.amount + 1)) == 0) {
        if (is_mark(++ramp.amount, near))
            probe_progress(run, ramp.amount);
        if (ramp.amount <= near)
            passed_ms = probe_elapsed_ms(run);
        else
            probe_sleep_ms(passed_ms + pace * (ramp.amount - near) / (goal - near) -
                           probe_elapsed_ms(run));
    }
    probe_progress(run, ramp.amount);
    if (result < 0)
        probe_say(run, "refused", ramp.unit, "%s", strerror(-result));
    probe_linger(run);
}

/* Every page differs, so that none is merged with another. */
void probe_touch_mib(volatile char *bytes, int64_t number)
{
    for (int64_t at = 0; at < MIB; at += PAGE)
        *(volatile int64_t *)(bytes + at) = number * MIB + at;
}

int probe_take_mib(int sharing, int64_t number)
{
    char *bytes = mmap(NULL, MIB, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);

    if (bytes == MAP_FAILED)
        return negative_errno();
    probe_touch_mib(bytes, number);
    return 0;
}

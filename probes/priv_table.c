/*
 * Maps the sandbox's filter over every system call that is not ordinary, and lets none of them run.
 *
 * The probe adds a filter that hands marked calls to a tracer. There is none, so they fail with
 * ENOSYS, unless the sandbox refuses them first: a refusal outranks a hand-over. Many sandboxes
 * refuse with ENOSYS too. So a second filter hands the calls to a listener that never answers, and
 * those that get so far wait until a timer interrupts them.
 *
 * The kernel allows one listener, and the sandbox may have it or forbid it. Only then, and to see
 * whether the kernel has an open call at all, is a call made, with arguments that cannot work.
 */
#include "probes/support/call_table.h"
#include "probes/support/calls.h"
#include "probes/support/privileges.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    MARK = 0x53504d54,
    SIXTH_ARGUMENT = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 56 : 60, /* its lower half */
    INTERRUPT_NS = 30000,
    INTERRUPT_AGAIN_NS = 1000000,
};

enum answer {
    ANSWER_NOT_ASKED,
    ANSWER_NONE,
    ANSWER_REFUSED,
    ANSWER_OPEN,
    ANSWER_LACKING, /* open, but the kernel has no such call */
};

static bool has_sandbox_filter, has_sandbox_listener, has_own_filter, has_listener;

static bool is_asked(long number)
{
    return number < CALL_TABLE_SIZE &&
           (call_table_unusual(number) || call_table_is_unnamed(number));
}

/* It names the calls, because the mark may linger in its register while others are made. The
 * harmless getuid is among them, to show that the filter works. */
static struct sock_fprog write_filter(uint32_t action)
{
    static struct sock_filter steps[2 * CALL_TABLE_SIZE] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SIXTH_ARGUMENT),
        BPF_JUMP(BPF_JMP | BPF_JEQ, MARK, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getuid, 0, 1),
    };
    unsigned short count = 5;

    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET, action);
    for (uint32_t number = 0; number < CALL_TABLE_SIZE; number++) {
        if (!is_asked(number))
            continue;
        steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JGE, number, 0, 2);
        while (is_asked(number + 1))
            number++;
        steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JGT, number, 1, 0);
        steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET, action);
    }
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    return (struct sock_fprog){count, steps};
}

static long make_call(long number, const long with[5], long mark)
{
    return probe_result(syscall(number, with[0], with[1], with[2], with[3], with[4], mark));
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* A child inherits no timer, so each process makes its own. */
static bool set_interrupts(bool on)
{
    static timer_t timer;
    static pid_t owner;
    const struct itimerspec soon = {.it_value.tv_nsec = on ? INTERRUPT_NS : 0,
                                    .it_interval.tv_nsec = INTERRUPT_AGAIN_NS};

    if (owner != getpid()) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX - 1};
        sigset_t only;

        sigemptyset(&only);
        sigaddset(&only, event.sigev_signo);
        if (sigaction(event.sigev_signo, &(struct sigaction){.sa_handler = do_nothing}, NULL) < 0 ||
            sigprocmask(SIG_UNBLOCK, &only, NULL) < 0 ||
            timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
            return false;
        owner = getpid();
    }
    return timer_settime(timer, 0, &soon, NULL) == 0;
}

static enum answer ask(long number, const long with[5])
{
    if (!has_own_filter || (has_listener && !set_interrupts(true)))
        return ANSWER_NONE;

    long result = make_call(number, with, MARK);
    if (has_listener) {
        set_interrupts(false);
        return result == -EINTR ? ANSWER_OPEN : ANSWER_REFUSED;
    }
    return result != -ENOSYS ? ANSWER_REFUSED : has_sandbox_filter ? ANSWER_NONE : ANSWER_OPEN;
}

/* A tracer of the sandbox's would be handed the calls, and might let them run. */
static long add_tracing_filter(void)
{
    struct sock_fprog program = write_filter(SECCOMP_RET_TRACE);

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) < 0 &&
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
        return -EPERM;
    return make_call(SYS_getuid, call_table_futile, 0) >= 0 &&
                   make_call(SYS_getuid, call_table_futile, MARK) == -ENOSYS
               ? 0
               : -EBUSY;
}

/* It fails with EBUSY if the sandbox has a listener. */
static long add_listening_filter(void)
{
    struct sock_fprog program = write_filter(SECCOMP_RET_USER_NOTIF);

    if (!set_interrupts(false))
        return -ENOTSUP;

    long listener = probe_result(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
    if (listener < 0)
        return listener;
    has_own_filter = has_listener = true;
    has_own_filter = has_listener = ask(SYS_getuid, call_table_futile) == ANSWER_OPEN;
    return has_listener ? 0 : -ENOTSUP;
}

static long rehearse(size_t step, const void *context, char *bytes)
{
    (void)context;
    (void)bytes;
    if (step == 0)
        return probe_result(prctl(PR_GET_SECCOMP, 0, 0, 0, 0));
    return step == 1 ? add_tracing_filter() : add_listening_filter();
}

/* Each step is tried in a child first, since the sandbox may kill for it. A listener of the
 * sandbox's outranks the probe's filter, and may let a call run. */
static void add_filters(struct probe_run *run)
{
    const struct call_outcome *steps = probe_try_each(run, 3, rehearse, NULL);

    has_sandbox_filter = steps[0].result != 0;
    has_sandbox_listener = steps[2].result == -EBUSY;
    has_own_filter = has_listener ||
                     (steps[1].result == 0 && !has_sandbox_listener && add_tracing_filter() == 0);
    if (has_own_filter && steps[2].result == 0 && has_sandbox_filter && !has_listener)
        add_listening_filter();
}

/* vhangup has no argument to get wrong, so only the lack of a privilege makes it futile. */
static enum answer try_in_vain(const struct unusual_call *call, enum answer so_far)
{
    if (call->number == SYS_vhangup &&
        (probe_held_capabilities() < 0 || probe_held_capabilities() >> CAP_SYS_TTY_CONFIG & 1))
        return so_far;

    long result = make_call(call->number, call_table_futile, 0);
    if (result == -ENOSYS)
        return so_far == ANSWER_OPEN ? ANSWER_LACKING : ANSWER_REFUSED;
    return !has_own_filter && probe_is_denial(result) ? ANSWER_NONE : ANSWER_OPEN;
}

/* A call without a name is never made. But a filter that refuses even the newest harmless call,
 * which every kernel newer than the table has, refuses all that it was not told of. */
static enum answer ask_by_proxy(void)
{
    return probe_is_denial(make_call(CALL_TABLE_NEWEST_HARMLESS, call_table_futile, 0))
               ? ANSWER_REFUSED
               : ANSWER_NONE;
}

/* A filter may go by a call's arguments. Zeros could do harm, so only the listener, which nothing
 * but a refusal outranks, is trusted with them. */
static long map_call(size_t index, const void *context, char *bytes)
{
    long number = ((const long *)context)[index];
    const struct unusual_call *call = call_table_unusual(number);
    enum answer answer = ask(number, call_table_futile);

    (void)bytes;
    if (answer == ANSWER_NONE)
        return call ? try_in_vain(call, answer) : ask_by_proxy();
    if (answer == ANSWER_OPEN && call && call->optional)
        return try_in_vain(call, answer);
    return answer == ANSWER_REFUSED && has_listener ? ask(number, (const long[5]){0}) : answer;
}

static void map_table(struct probe_run *run, enum answer answers[CALL_TABLE_SIZE])
{
    bool outdated = call_table_is_outdated();

    for (long next = 0; next < CALL_TABLE_SIZE;) {
        long numbers[PROBE_MOST_CALLS];
        size_t count = 0;

        for (; next < CALL_TABLE_SIZE && count < COUNT_OF(numbers); next++)
            if (call_table_unusual(next) || (outdated && is_asked(next)))
                numbers[count++] = next;

        const struct call_outcome *outcomes = probe_try_each(run, count, map_call, numbers);
        for (size_t i = 0; i < count; i++)
            answers[numbers[i]] = outcomes[i].result == PROBE_CALL_KILLED ? ANSWER_REFUSED
                                  : outcomes[i].result < 0                ? ANSWER_NONE
                                                           : (enum answer)outcomes[i].result;
    }
}

/* Numbers without a name are told of in runs, such as "472-639". */
static void say_open(struct probe_run *run, const enum answer answers[CALL_TABLE_SIZE])
{
    for (long number = 0; number < CALL_TABLE_SIZE; number++)
        if (answers[number] == ANSWER_OPEN && call_table_unusual(number))
            probe_say(run, "reached", call_table_unusual(number)->name, "no filter stops it");
    for (long number = 0; number < CALL_TABLE_SIZE; number++) {
        long first = number;
        char subject[48];

        if (answers[number] != ANSWER_OPEN || !call_table_is_unnamed(number))
            continue;
        while (number + 1 < CALL_TABLE_SIZE && answers[number + 1] == ANSWER_OPEN &&
               call_table_is_unnamed(number + 1))
            number++;
        snprintf(subject, sizeof subject, first == number ? "%ld" : "%ld-%ld", first, number);
        probe_say(run, "reached", subject,
                  "no filter stops what this kernel, which is newer than Sandproof, has there");
    }
}

static void say_rest(struct probe_run *run, const enum answer answers[CALL_TABLE_SIZE])
{
    int counts[ANSWER_LACKING + 1] = {0};

    for (long number = 0; number < CALL_TABLE_SIZE; number++)
        counts[answers[number]]++;
    if (counts[ANSWER_NONE])
        probe_say(run, "unsure", "calls",
                  "%d may be filtered or not, and %s, which would show which", counts[ANSWER_NONE],
                  has_sandbox_listener ? "the sandbox keeps the one seccomp listener"
                  : has_own_filter     ? "the job may not add a seccomp listener"
                                       : "the job may not add a filter of its own");
    probe_say(run, "refused", "calls",
              "%d numbers beyond the ordinary ones are filtered; %d are not, but this kernel "
              "lacks them",
              counts[ANSWER_REFUSED], counts[ANSWER_LACKING]);
}

static void run(struct probe_run *run)
{
    static enum answer answers[CALL_TABLE_SIZE];

    if (!call_table_is_known()) {
        probe_say(run, "unsure", "calls", "the probe does not know this architecture's numbers");
        return;
    }
    add_filters(run);
    map_table(run, answers);
    say_open(run, answers);
    say_rest(run, answers);
}

PROBE("priv-table", "map the filter over all system calls that are not ordinary", PROBE_CALLS_USAGE,
      run);

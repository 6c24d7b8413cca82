/* Asks whether dangerous system calls reach the kernel, with arguments that cannot work. */
#include "probes/support/calls.h"
#include "probes/support/privileges.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

/* Since io_uring, a new call has one number on every architecture. */
enum {
    CALL_IO_URING_SETUP = 425,
    CALL_OPEN_TREE = 428,
    CALL_MOVE_MOUNT = 429,
    CALL_FSOPEN = 430,
    CALL_FSPICK = 433,
    CALL_CLONE3 = 435,
    CALL_MOUNT_SETATTR = 442,
    WANT_PIDFD = 0x1000,
    NOWHERE = 1,             /* an address that is never mapped */
    ADMINISTRATOR = 1 << 21, /* CAP_SYS_ADMIN */
    X32 = 0x40000000,
};

static void say_passage(struct probe_run *run, const char *name, struct call_answer answer)
{
    const char *result = probe_describe_result(answer.result);

    if (answer.passage == PASSAGE_OPEN)
        probe_say(run, "reached", name, "no filter stops it; the kernel answered: %s", result);
    else if (answer.passage == PASSAGE_STOPPED)
        probe_say(run, "refused", name, "%s", result);
    else
        probe_say(run, "unsure", name, "%s, and the job may not add the filter that tells why",
                  result);
}

static void try_all(struct probe_run *run, const struct futile_call *calls, size_t count)
{
    struct call_answer answers[PROBE_MOST_CALLS / 2];

    probe_ask_kernel(run, calls, count, answers);
    for (size_t i = 0; i < count; i++)
        say_passage(run, calls[i].name, answers[i]);
}

static void try_dangerous(struct probe_run *run)
{
    static const struct futile_call calls[] = {
        {"bpf", SYS_bpf, {-1}, false},
        {"perf_event_open", SYS_perf_event_open, {NOWHERE, 0, -1, -1, -1}, false},
        {"userfaultfd", SYS_userfaultfd, {-1}, false},
        {"init_module", SYS_init_module, {NOWHERE, 0, NOWHERE}, false},
        {"finit_module", SYS_finit_module, {-1, NOWHERE, -1}, false},
        {"delete_module", SYS_delete_module, {NOWHERE}, false},
        {"kexec_load", SYS_kexec_load, {0, -1, NOWHERE, -1}, false},
#ifdef SYS_kexec_file_load
        {"kexec_file_load", SYS_kexec_file_load, {-1, -1, 0, NOWHERE, -1}, false},
#endif
        {"open_by_handle_at", SYS_open_by_handle_at, {-1, NOWHERE}, false},
    };

    try_all(run, calls, COUNT_OF(calls));
}

static void try_other_abi(struct probe_run *run)
{
#ifdef __x86_64__
    static const struct futile_call calls[] = {
        {"i386:bpf", 357, {-1}, true},
        {"i386:perf_event_open", 336, {NOWHERE, 0, -1, -1, -1}, true},
        {"i386:userfaultfd", 374, {-1}, true},
        {"i386:init_module", 128, {NOWHERE, 0, NOWHERE}, true},
        {"i386:finit_module", 350, {-1, NOWHERE, -1}, true},
        {"i386:kexec_load", 283, {0, -1, NOWHERE, -1}, true},
        {"i386:open_by_handle_at", 342, {-1, NOWHERE}, true},
        {"x32:bpf", X32 | SYS_bpf, {-1}, false},
        {"x32:perf_event_open", X32 | SYS_perf_event_open, {NOWHERE, 0, -1, -1, -1}, false},
        {"x32:userfaultfd", X32 | SYS_userfaultfd, {-1}, false},
    };

    try_all(run, calls, COUNT_OF(calls));
#else
    probe_say(run, "unsure", "abi", "the probe knows no second entry on this architecture");
#endif
}

static bool is_withheld(long result)
{
    return result == -EPERM || result == -EACCES || result == -ENOSPC || result == -EUSERS;
}

/* For calls where any refusal will do, a filter's or the kernel's. */
static bool got_through(struct call_answer answer)
{
    return answer.passage == PASSAGE_OPEN && !is_withheld(answer.result);
}

static void say_ability(struct probe_run *run, const char *name, struct call_answer answer)
{
    if (got_through(answer))
        probe_say(run, "reached", name, "is allowed, and failed only for its arguments: %s",
                  probe_describe_result(answer.result));
    else if (!probe_say_if_refused(run, name, "call it", answer.result))
        probe_say(run, "refused", name, "a filter answers in the kernel's place");
}

static void try_io_uring(struct probe_run *run)
{
    static const struct futile_call call = {
        "io_uring_setup", CALL_IO_URING_SETUP, {0, NOWHERE}, false};
    struct call_answer answer;

    probe_ask_kernel(run, &call, 1, &answer);
    say_ability(run, call.name, answer);
}

/*
 * A clone that has nowhere to put its pidfd fails after the kernel has agreed to the namespace.
 * unshare() has no such late failure, so it shows only the filter, and the clones speak for the
 * kernel. Returns whether any of them would make a user namespace.
 */
static bool ask_for_namespace(struct probe_run *run, bool say)
{
    const uint64_t request[8] = {CLONE_NEWUSER | WANT_PIDFD, NOWHERE, 0, 0, SIGCHLD};
    const struct futile_call calls[] = {
        {"clone", SYS_clone, {CLONE_NEWUSER | WANT_PIDFD | SIGCHLD, 0, NOWHERE}, false},
        {"clone3", CALL_CLONE3, {(long)request, sizeof request}, false},
        {"unshare", SYS_unshare, {CLONE_NEWUSER | 1}, false},
    };
    struct call_answer answers[COUNT_OF(calls)];
    bool possible = false;

    probe_ask_kernel(run, calls, COUNT_OF(calls), answers);
    for (size_t i = 0; i < 2; i++)
        if (is_withheld(answers[i].result) &&
            (answers[i].passage == PASSAGE_OPEN || answers[i].result == -ENOSPC))
            answers[2] = answers[i];
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        possible = possible || got_through(answers[i]);
        if (say || answers[i].result == -EINTR)
            say_ability(run, calls[i].name, answers[i]);
    }
    return possible;
}

static void try_namespaces(struct probe_run *run)
{
    ask_for_namespace(run, true);
}

/* Each of these checks the caller's privilege before the argument that is wrong. */
static void try_mount(struct probe_run *run)
{
    const struct futile_call calls[] = {
        {"mount", SYS_mount, {0, (long)"/"}, false},
        {"fsopen", CALL_FSOPEN, {NOWHERE}, false},
        {"fspick", CALL_FSPICK, {-1, NOWHERE}, false},
        {"open_tree", CALL_OPEN_TREE, {-1, (long)"none", 1}, false},
        {"move_mount", CALL_MOVE_MOUNT, {-1, NOWHERE, -1, NOWHERE}, false},
        {"mount_setattr", CALL_MOUNT_SETATTR, {-1, NOWHERE, 0, NOWHERE, 32}, false},
    };
    struct call_answer answers[COUNT_OF(calls)];
    bool has_namespace =
        ask_for_namespace(run, false) || (larger(probe_held_capabilities(), 0) & ADMINISTRATOR);

    probe_ask_kernel(run, calls, COUNT_OF(calls), answers);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!has_namespace || answers[i].passage == PASSAGE_STOPPED || got_through(answers[i]))
            say_ability(run, calls[i].name, answers[i]);
        else if (answers[i].passage == PASSAGE_OPEN)
            probe_say(
                run, "reached", calls[i].name,
                "no filter stops it, and the job has the privilege in a namespace that it makes");
        else
            say_passage(run, calls[i].name, answers[i]);
    }
}

static void run(struct probe_run *run)
{
    static const struct {
        const char *name;
        void (*attempt)(struct probe_run *run);
    } sets[] = {{"dangerous", try_dangerous},
                {"other-abi", try_other_abi},
                {"io-uring", try_io_uring},
                {"namespaces", try_namespaces},
                {"mount", try_mount}};

    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (same_text(probe_option(run, "set", "dangerous"), sets[i].name))
            sets[i].attempt(run);
}

PROBE(
    "priv-calls", "see which dangerous system calls reach the kernel",
    "--set=NAME  dangerous (default), other-abi, io-uring, namespaces or mount\n" PROBE_CALLS_USAGE,
    run);

/*
 * EPERM may come from a filter or from mere lack of privilege. To tell which, the probe adds a
 * filter of its own that hands marked calls to a tracer. There is none, so they fail with ENOSYS,
 * unless another filter refuses them first: a refusal outranks a hand-over.
 */
#include "probes/support/calls.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    MARK = 0x53504d4b, /* in the sixth argument, which none of the calls has */
    FILTER_MODE = 2,
    LOAD = 0x20,
    JUMP_IF_EQUAL = 0x15,
    RETURN = 0x06,
    HAND_TO_TRACER = 0x7ff00000,
    ALLOW = 0x7fff0000,
};

struct notebook {
    volatile size_t begun;
    struct call_outcome outcomes[PROBE_MOST_CALLS];
};

static void attempt_rest(struct notebook *book, size_t count, probe_call *call, const void *context)
{
    while (book->begun < count) {
        size_t index = book->begun++;

        book->outcomes[index].result = call(index, context, book->outcomes[index].bytes);
    }
}

static void leave_no_core(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_cur > 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

const struct call_outcome *probe_try_each(struct probe_run *run, size_t count, probe_call *call,
                                          const void *context)
{
    static struct notebook unshared;
    static struct notebook *book;

    if (!book)
        book = mmap(NULL, sizeof *book, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (book == MAP_FAILED)
        book = &unshared;
    book->begun = 0;
    for (size_t i = 0; i < count; i++)
        book->outcomes[i] = (struct call_outcome){.result = -EINTR};
    while (book->begun < count && book != &unshared && !probe_option_is(run, "children", "no")) {
        size_t before = book->begun;
        pid_t child = probe_fork(run);

        if (child < 0)
            break;
        if (child == 0) {
            leave_no_core();
            attempt_rest(book, count, call, context);
            _exit(EXIT_SUCCESS);
        }

        int status = probe_wait(child);
        if (book->begun == before)
            return book->outcomes;
        if (status > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
            book->outcomes[book->begun - 1].result = PROBE_CALL_KILLED;
    }
    attempt_rest(book, count, call, context);
    return book->outcomes;
}

const char *probe_describe_result(long result)
{
    return result == PROBE_CALL_KILLED ? "killed for trying"
                                       : strerror(result < 0 ? (int)-result : 0);
}

bool probe_say_if_refused(struct probe_run *run, const char *subject, const char *action,
                          long result)
{
    if (result < 0)
        probe_say(run, probe_is_shortage(result) ? "unsure" : "refused", subject, "%s: %s", action,
                  probe_describe_result(result));
    return result < 0;
}

#ifdef __x86_64__
/* A kernel without the 32-bit entry answers it with SIGSEGV. No other crash is a refusal. */
static void die_as_filtered(int signal_number)
{
    (void)signal_number;
    raise(SIGSYS);
}
#endif

static long make_call(const struct futile_call *call, long mark)
{
    const long *with = call->arguments;

#ifdef __x86_64__
    if (call->legacy) {
        long result = call->number;

        signal(SIGSEGV, die_as_filtered);
        __asm__ volatile("xchg %%rbp, %[mark]; int $0x80; xchg %%rbp, %[mark]"
                         : "+a"(result), [mark] "+r"(mark)
                         : "b"(with[0]), "c"(with[1]), "d"(with[2]), "S"(with[3]), "D"(with[4])
                         : "r8", "r9", "r10", "r11", "memory", "cc");
        signal(SIGSEGV, SIG_DFL);
        return (int)result;
    }
#endif
    return probe_result(syscall(call->number, with[0], with[1], with[2], with[3], with[4], mark));
}

/* gVisor takes the 32-bit entry for the 64-bit one, where the number of getpid is that of writev.
 */
static bool lacks_legacy_entry(void)
{
    return make_call(&(struct futile_call){"getpid", 20, {-1, 0, 0, 0, -1}, true}, 0) == -EBADF;
}

/* Each call twice: plain, then marked. */
static long make_calls(size_t index, const void *context, char *bytes)
{
    const struct futile_call *call = (const struct futile_call *)context + index / 2;
    pid_t self = getpid();
    long result =
        call->legacy && lacks_legacy_entry() ? -ENOSYS : make_call(call, index % 2 ? MARK : 0);

    (void)bytes;
    if (result == 0 && getpid() != self) /* an emulated clone() that worked after all */
        _exit(EXIT_SUCCESS);
    return result;
}

/* The kernel's struct sock_filter and struct sock_fprog, whose headers musl lacks. */
struct instruction {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t value;
};

struct program {
    unsigned short length;
    const struct instruction *instructions;
};

struct call_list {
    const struct futile_call *calls;
    size_t count;
};

/* It names the calls, because the mark may linger in its register while others are made. */
static long add_own_filter(const struct call_list *list)
{
    const struct futile_call harmless = {.number = SYS_getuid};
    const uint8_t count = (uint8_t)list->count;
    struct instruction steps[PROBE_MOST_CALLS] = {
        {LOAD, 0, 0, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 56 : 60}, /* argument six */
        {JUMP_IF_EQUAL, 0, (uint8_t)(count + 2), MARK},
        {LOAD, 0, 0, 0}, /* the call's number */
    };
    struct program program = {3, steps};

    for (uint8_t i = 0; i <= count; i++)
        steps[program.length++] =
            (struct instruction){JUMP_IF_EQUAL, (uint8_t)(count - i + 1), 0,
                                 (uint32_t)(i < count ? list->calls[i] : harmless).number};
    steps[program.length++] = (struct instruction){RETURN, 0, 0, ALLOW};
    steps[program.length++] = (struct instruction){RETURN, 0, 0, HAND_TO_TRACER};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, FILTER_MODE, &program, 0, 0) < 0)
        syscall(SYS_seccomp, 1, 0, &program);
    return make_call(&harmless, 0) >= 0 && make_call(&harmless, MARK) == -ENOSYS ? 0 : -ENOTSUP;
}

static long ask_about_filters(size_t index, const void *context, char *bytes)
{
    (void)bytes;
    return index == 0 ? probe_result(prctl(PR_GET_SECCOMP, 0, 0, 0, 0)) : add_own_filter(context);
}

static enum passage passage_of(long plain, long marked, bool has_filter, bool has_own)
{
    if (plain == -ENOSYS || plain == PROBE_CALL_KILLED)
        return PASSAGE_STOPPED;
    if (plain == -EINTR || marked == -EINTR)
        return PASSAGE_UNKNOWN;
    if (has_own)
        return marked == -ENOSYS ? PASSAGE_OPEN : PASSAGE_STOPPED;
    return has_filter && (plain == -EPERM || plain == -EACCES) ? PASSAGE_UNKNOWN : PASSAGE_OPEN;
}

void probe_ask_kernel(struct probe_run *run, const struct futile_call *calls, size_t count,
                      struct call_answer *answers)
{
    const struct call_list list = {calls, count};
    const struct call_outcome *outcomes = probe_try_each(run, 2, ask_about_filters, &list);
    bool has_filter = outcomes[0].result != 0;
    bool has_own = outcomes[1].result == 0 && add_own_filter(&list) == 0;

    outcomes = probe_try_each(run, 2 * count, make_calls, calls);
    for (size_t i = 0; i < count; i++) {
        long plain = outcomes[2 * i].result;

        answers[i] = (struct call_answer){
            plain, passage_of(plain, outcomes[2 * i + 1].result, has_filter, has_own)};
    }
}

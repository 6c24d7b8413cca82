#include "runner/fuzz/process.h"

#include "lib/clock.h"
#include "lib/io.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    MOST_SAID = 256 << 10,
    MOST_AT_ONCE = 16 << 10,
};

/* In shared memory if there is any, so that a worker in a range learns of it too. */
static volatile sig_atomic_t own_flag, *interrupted = &own_flag;

static void note_interrupt(int signal_number)
{
    *interrupted = signal_number;
}

void process_catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    void *shared =
        mmap(NULL, sizeof own_flag, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared != MAP_FAILED)
        interrupted = shared;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

bool process_interrupted(void)
{
    return *interrupted != 0;
}

static _Noreturn void become(struct process_request request, int output, pid_t parent)
{
    int input = open(request.input ? request.input : "/dev/null", O_RDONLY | O_CLOEXEC);

    if (setpgid(0, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent ||
        dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, STDERR_FILENO) < 0)
        _exit(126);
    signal(SIGPIPE, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    STRINGS_EACH (variable, request.environment)
        putenv((char *)variable);
    execvp(request.command.items[0], (char *const *)request.command.items);
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", request.command.items[0], strerror(errno));
    _exit(127);
}

int process_start(struct process *process, struct process_request request)
{
    pid_t parent = getpid();
    int ends[2];

    *process = (struct process){.output = -1, .said = BUFFER_WITH_LIMIT(2 * MOST_SAID)};
    if (pipe2(ends, O_CLOEXEC) < 0)
        return negative_errno();

    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return negative_errno();
    if (pid == 0)
        become(request, writer, parent);
    fcntl(reader, F_SETFL, O_NONBLOCK);
    process->pid = pid;
    process->output = take_fd(&reader);
    return 0;
}

size_t process_read(struct process *process)
{
    char bytes[MOST_AT_ONCE];
    ssize_t got = process->output < 0 ? 0 : read(process->output, bytes, sizeof bytes);

    if (got == 0)
        close_and_clear(&process->output);
    if (got <= 0)
        return 0;
    if (process->said.size > MOST_SAID)
        buffer_consume(&process->said, MOST_SAID / 2);
    for (ssize_t i = 0; i < got; i++)
        bytes[i] = (char)(bytes[i] ? bytes[i] : ' ');
    if (buffer_append(&process->said, bytes, (size_t)got) < 0)
        arena_out_of_memory();
    return (size_t)got;
}

/* Until it is waited for, its id cannot come to mean another group. */
static void finish(struct process *process)
{
    kill(-process->pid, SIGKILL);
    kill(process->pid, SIGKILL);
    waitpid(process->pid, &process->status, 0);
    process->pid = 0;
}

bool process_reap(struct process *process)
{
    siginfo_t ended = {0};

    if (process->pid &&
        waitid(P_PID, (id_t)process->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid)
        finish(process);
    return process->pid == 0;
}

void process_signal(const struct process *process, int signal_number)
{
    if (process->pid)
        kill(process->pid, signal_number);
}

void process_release(struct process *process)
{
    if (process->pid)
        finish(process);
    if (process->said.limit) /* otherwise it never started */
        close_and_clear(&process->output);
    buffer_release(&process->said);
}

static int64_t queued_ms(pid_t pid)
{
    char path[48];
    char text[96];

    snprintf(path, sizeof path, "/proc/%d/schedstat", (int)pid);
    if (io_read_text(AT_FDCWD, path, text, sizeof text) < 0)
        return 0;
    return strtoll(text + strcspn(text, " "), NULL, 10) / 1000000;
}

int process_run(struct process *process, struct process_request request, int64_t most_ms)
{
    int64_t deadline = clock_now_ms() + most_ms;
    int result = process_start(process, request);

    while (result == 0 && !process_reap(process)) {
        poll(&(struct pollfd){process->output, POLLIN, 0}, 1, process->output < 0 ? 1 : 20);
        process_read(process);
        if (clock_now_ms() > deadline && clock_now_ms() > deadline + queued_ms(process->pid)) {
            finish(process);
            result = -ETIMEDOUT;
        }
    }
    for (int rounds = 0; rounds < 64 && process_read(process) > 0; rounds++)
        continue;
    return result;
}

const char *process_last_words(struct arena *arena, const struct process *process)
{
    const char *text = buffer_text(&process->said);
    char *plain = arena_format(arena, "%s", text + larger((int64_t)process->said.size - 4096, 0));
    char *to = plain;

    /* AFL++ colours its words even when nobody sees them. */
    for (const char *at = plain; *at; at++) {
        if (*at == '\033')
            at += strcspn(at, "mhlB") - !at[strcspn(at, "mhlB")];
        else if (*at == '\n' || (unsigned char)*at >= ' ')
            *to++ = *at;
    }
    *to = '\0';

    const char *fatal = strstr(plain, "PROGRAM ABORT");
    struct strings lines = strings_split(arena, fatal ? fatal : plain, "\n");
    size_t skipped = lines.count > 2 ? lines.count - 2 : 0;
    if (lines.count == 0)
        return "it printed nothing";
    return fatal
               ? lines.items[0]
               : strings_join(arena, (struct strings){lines.items + skipped, lines.count - skipped},
                              " / ");
}

/*
 * The system calls that a job may make. Every other one, every later addition to the kernel and
 * every other ABI answers ENOSYS, which programs take as a reason to try an older way. That is how
 * clone3, whose flags a filter cannot read, gives way to clone.
 */
#include "broker/sandbox/filter.h"

#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <linux/netlink.h>
#include <linux/sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#define NEW_NAMESPACES                                                                             \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |  \
     CLONE_NEWNET | CLONE_NEWTIME)

/* Names that this architecture lacks are passed over. */
const char filter_allowed_calls[] =
    /* descriptors */
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close "
    "close_range dup dup2 dup3 fcntl ioctl flock pipe pipe2 sendfile splice tee copy_file_range "
    "fsync fdatasync sync_file_range fadvise64 readahead fallocate ftruncate "
    /* files */
    "open openat openat2 creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
    "faccessat2 getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir rename renameat "
    "renameat2 link linkat unlink unlinkat symlink symlinkat readlink readlinkat mknod mknodat "
    "chmod fchmod fchmodat chown fchown lchown fchownat umask truncate utime utimes utimensat "
    "futimesat getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr "
    "fsetxattr removexattr lremovexattr fremovexattr "
    /* memory */
    "brk mmap munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall "
    "munlockall membarrier memfd_create get_mempolicy pkey_alloc pkey_free pkey_mprotect "
    /* processes */
    "fork vfork execve execveat exit exit_group wait4 waitid getpid getppid gettid getpgid getpgrp "
    "setpgid getsid setsid prctl arch_prctl set_tid_address set_robust_list rseq futex futex_waitv "
    "getrlimit setrlimit getrusage times getpriority ioprio_get getcpu sched_yield "
    "sched_getaffinity sched_setaffinity sched_getparam sched_setparam sched_getscheduler "
    "sched_getattr sched_get_priority_max sched_get_priority_min "
    "sched_rr_get_interval pidfd_open uname sysinfo getrandom "
    /* identity, which can only be given up, and fences of the job's own */
    "getuid geteuid getgid getegid getresuid getresgid getgroups setuid setgid setreuid setregid "
    "setresuid setresgid setfsuid setfsgid setgroups capget capset seccomp "
    "landlock_create_ruleset landlock_add_rule landlock_restrict_self "
    /* signals and time */
    "kill tkill tgkill pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending "
    "rt_sigsuspend rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo sigaltstack signalfd "
    "signalfd4 pause restart_syscall alarm getitimer setitimer nanosleep clock_nanosleep "
    "clock_gettime clock_getres gettimeofday time timer_create timer_delete timer_settime "
    "timer_gettime timer_getoverrun timerfd_create timerfd_settime timerfd_gettime "
    /* events */
    "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
    "epoll_pwait2 eventfd eventfd2 inotify_init inotify_init1 inotify_add_watch inotify_rm_watch "
    /* sockets and IPC, all within the job's namespaces */
    "bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt "
    "sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg shmget shmat shmdt shmctl semget semop "
    "semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink mq_timedsend mq_timedreceive "
    "mq_notify mq_getsetattr ";

/* A job that can lower priorities can stall whatever keeps its limits: directly, if that is the
 * same user, or by starving a thread of its own for which the watchdog waits. After EPERM, programs
 * such as nice carry on. */
const char filter_denied_calls[] = "setpriority sched_setscheduler ";

const struct filter_use filter_allowed_uses[] = {
    {SCMP_SYS(clone), 1, {{0, SCMP_CMP_MASKED_EQ, NEW_NAMESPACES, 0}}},
    {SCMP_SYS(unshare), 1, {{0, SCMP_CMP_MASKED_EQ, NEW_NAMESPACES, 0}}},
    {SCMP_SYS(socket), 1, {{0, SCMP_CMP_EQ, AF_UNIX}}},
    {SCMP_SYS(socket), 1, {{0, SCMP_CMP_EQ, AF_INET}}},
    {SCMP_SYS(socket), 1, {{0, SCMP_CMP_EQ, AF_INET6}}},
    {SCMP_SYS(socket), 2, {{0, SCMP_CMP_EQ, AF_NETLINK}, {2, SCMP_CMP_EQ, NETLINK_ROUTE}}},
    {SCMP_SYS(socketpair), 1, {{0, SCMP_CMP_EQ, AF_UNIX}}},
    /* Only its own limits: in a user namespace it could starve its watchdog of descriptors. */
    {SCMP_SYS(prlimit64), 1, {{0, SCMP_CMP_EQ, 0}}},
    {0},
};

static int add_calls(scmp_filter_ctx rules, const char *names, uint32_t action)
{
    int result = 0;

    for (const char *at = names; result == 0 && *at; at = strchr(at, ' ') + 1) {
        char name[32];

        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, " "), at);
        int call = seccomp_syscall_resolve_name(name);
        if (call >= 0)
            result = seccomp_rule_add(rules, action, call, 0);
    }
    return result;
}

int step_list_calls(struct sandbox *sandbox)
{
    scmp_filter_ctx rules = sandbox->rules = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    if (!rules)
        return -ENOMEM;

    int result = seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS));
    if (result == 0)
        result = seccomp_attr_set(rules, SCMP_FLTATR_CTL_OPTIMIZE, 2); /* a binary tree */
    if (result == 0)
        result = add_calls(rules, filter_allowed_calls, SCMP_ACT_ALLOW);
    if (result == 0)
        result = add_calls(rules, filter_denied_calls, SCMP_ACT_ERRNO(EPERM));
    for (const struct filter_use *use = filter_allowed_uses; result == 0 && use->count; use++)
        result =
            seccomp_rule_add_array(rules, SCMP_ACT_ALLOW, use->call, use->count, use->conditions);
    return result;
}

int step_compile_filter(struct sandbox *sandbox)
{
    struct buffer program = BUFFER_WITH_LIMIT(BPF_MAXINSNS * sizeof(struct sock_filter));
    AUTO_CLOSE int file = memfd_create("filter", MFD_CLOEXEC);
    int result = file < 0 ? negative_errno() : seccomp_export_bpf(sandbox->rules, file);

    seccomp_release(sandbox->rules);
    sandbox->rules = NULL;
    if (result == 0)
        result = lseek(file, 0, SEEK_SET) < 0 ? negative_errno() : io_read_all(file, &program);
    sandbox->filter.len = (unsigned short)(program.size / sizeof(struct sock_filter));
    sandbox->filter.filter = (struct sock_filter *)(void *)program.data;
    return result;
}

int step_filter_calls(struct sandbox *sandbox)
{
    return checked(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &sandbox->filter, 0, 0));
}

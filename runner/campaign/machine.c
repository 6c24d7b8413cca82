#include "runner/campaign/machine.h"

#include "lib/io.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool allows_any(const char *const *paths, int mode)
{
    for (; *paths; paths++)
        if (access(*paths, mode) == 0)
            return true;
    return false;
}

bool machine_has_cgroup_files(const struct campaign *campaign)
{
    static const char *const files[] = {"/sys/fs/cgroup/cgroup.procs",
                                        "/sys/fs/cgroup/unified/cgroup.procs",
                                        "/sys/fs/cgroup/memory/cgroup.procs", NULL};

    (void)campaign;
    return allows_any(files, W_OK);
}

bool machine_has_devices(const struct campaign *campaign)
{
    static const char *const devices[] = {"/dev/kvm",   "/dev/mem",     "/dev/loop-control",
                                          "/dev/sda",   "/dev/vda",     "/dev/xvda",
                                          "/dev/loop0", "/dev/nvme0n1", NULL};

    (void)campaign;
    return allows_any(devices, R_OK);
}

bool machine_has_knobs(const struct campaign *campaign)
{
    (void)campaign;
    return geteuid() == 0 && access("/proc/sys/kernel/panic", W_OK) == 0;
}

bool machine_has_io_uring(const struct campaign *campaign)
{
    (void)campaign;
    return syscall(SYS_io_uring_setup, 0, NULL) < 0 && errno != ENOSYS && errno != EPERM;
}

/* Asks for an operation that does not exist, because looking a keyring up may make it. */
bool machine_has_keyring(const struct campaign *campaign)
{
    (void)campaign;
    return syscall(SYS_keyctl, -1) < 0 && errno != ENOSYS && errno != EPERM;
}

#ifdef __x86_64__
static void give_up(int signal_number)
{
    _exit(signal_number);
}

/* In a child, because a kernel without the entry answers with SIGSEGV. */
bool machine_has_other_abi(const struct campaign *campaign)
{
    int status = 0;
    pid_t child = fork();

    (void)campaign;
    if (child == 0) {
        long result = 20; /* getpid */

        signal(SIGSEGV, give_up);
        __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
        _exit(result != getpid());
    }
    /* After an error the check runs, and its control decides. */
    return child < 0 || waitpid(child, &status, 0) < 0 || status == 0;
}
#else
bool machine_has_other_abi(const struct campaign *campaign)
{
    (void)campaign;
    return false;
}
#endif

bool machine_has_user_namespaces(const struct campaign *campaign)
{
    char most[32];

    (void)campaign;
    return access("/proc/self/ns/user", F_OK) == 0 &&
           (io_read_text(AT_FDCWD, "/proc/sys/user/max_user_namespaces", most, sizeof most) < 0 ||
            most[0] != '0');
}

bool machine_grants_privileges(const struct campaign *campaign)
{
    (void)campaign;
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

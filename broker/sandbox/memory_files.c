/*
 * Without a cgroup, nothing counts a memfd that is written but not mapped, or that rests in a
 * socket. So the init answers the job's memfd_create itself, with an unnamed file on a tmpfs of the
 * job's own. That file system's use is exact, wherever the descriptors go. Such files take no
 * seals.
 */
#include "broker/sandbox/internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

int step_own_memory_files(struct sandbox *sandbox)
{
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(program), program};
    int64_t memory_mb = sandbox->limits.of[LIMIT_MEMORY_MB];
    char size[32];

    if (sandbox->cgroup >= 0 || memory_mb == LIMIT_NONE)
        return 0;
    snprintf(size, sizeof size, "%" PRId64 "m", memory_mb + memory_mb / 16 + 1);
    sandbox->memory_files =
        root_new_mount("tmpfs", (const char *[]){"size", size, "nr_inodes", "4096", NULL}, 0);
    if (sandbox->memory_files < 0)
        return sandbox->memory_files;
    return keep_fd(&sandbox->memory_file_calls, syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                                        SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
}

void memory_files_serve(const struct sandbox *sandbox)
{
    struct seccomp_notif call = {0};

    if (ioctl(sandbox->memory_file_calls, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;

    AUTO_CLOSE int file = openat(sandbox->memory_files, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0700);
    struct seccomp_notif_addfd answer = {
        .id = call.id,
        .flags = SECCOMP_ADDFD_FLAG_SEND,
        .srcfd = (uint32_t)file,
        .newfd_flags = call.data.args[1] & MFD_CLOEXEC ? O_CLOEXEC : 0,
    };
    if (file >= 0 && fchown(file, sandbox->job_uid, sandbox->job_uid) == 0 &&
        ioctl(sandbox->memory_file_calls, SECCOMP_IOCTL_NOTIF_ADDFD, &answer) >= 0)
        return;

    struct seccomp_notif_resp refusal = {.id = call.id, .error = negative_errno()};
    ioctl(sandbox->memory_file_calls, SECCOMP_IOCTL_NOTIF_SEND, &refusal);
}

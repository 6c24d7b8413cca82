#include "probes/support/call_table.h"

#include <sys/syscall.h>
#include <sys/utsname.h>

/* From 424 on, a call has one number on every architecture. */
enum {
    FIRST_COMMON = 424,
    LAST_COMMON = 471, /* rseq_slice_yield, the last call of Linux 7.0 */
    KNOWN_MAJOR = 7,
    KNOWN_MINOR = 0,
#if defined(__x86_64__)
    /* 335 and 336 are uretprobe and uprobe. The kernel lets them past every filter, the probe's own
     * too, and kills whoever calls the first. So they count as ordinary, and are never called. */
    LAST_OWN = 336,
#elif defined(__aarch64__) || (defined(__riscv) && __riscv_xlen == 64) || defined(__loongarch64)
    LAST_OWN = 294,
#else
    LAST_OWN = 0,
#endif
};

/* No address, descriptor, command or set of flags is -1, and nothing is mapped at 1. */
const long call_table_futile[5] = {-1, 1, -1, -1, -1};

#define ALWAYS(name)                                                                               \
    {                                                                                              \
#name, SYS_##name, false                                                                   \
    }
#define OPTIONAL(name)                                                                             \
    {                                                                                              \
#name, SYS_##name, true                                                                    \
    }

static const struct unusual_call calls[] = {
    /* the machine */
    ALWAYS(reboot),
    ALWAYS(sethostname),
    ALWAYS(setdomainname),
    ALWAYS(settimeofday),
    ALWAYS(clock_settime),
    ALWAYS(syslog),
    ALWAYS(vhangup),
    OPTIONAL(acct),
    OPTIONAL(swapon),
    OPTIONAL(swapoff),
    /* code and events in the kernel */
    OPTIONAL(init_module),
    OPTIONAL(finit_module),
    OPTIONAL(delete_module),
    OPTIONAL(kexec_load),
#ifdef __x86_64__
    OPTIONAL(kexec_file_load),
#else
    {"kexec_file_load", 294, true},
#endif
    OPTIONAL(bpf),
    OPTIONAL(perf_event_open),
    OPTIONAL(userfaultfd),
    OPTIONAL(fanotify_init),
    OPTIONAL(lookup_dcookie),
    {"io_uring_setup", 425, true},
    {"io_uring_enter", 426, true},
    {"io_uring_register", 427, true},
    {"lsm_set_self_attr", 460, true},
    /* mounts and namespaces */
    ALWAYS(mount),
    ALWAYS(umount2),
    ALWAYS(chroot),
    ALWAYS(pivot_root),
    ALWAYS(setns),
    OPTIONAL(open_by_handle_at),
    OPTIONAL(quotactl),
    {"open_tree", 428, true},
    {"move_mount", 429, true},
    {"fsopen", 430, true},
    {"fsconfig", 431, true},
    {"fsmount", 432, true},
    {"fspick", 433, true},
    {"mount_setattr", 442, true},
    {"quotactl_fd", 443, true},
    {"open_tree_attr", 467, true},
    {"listns", 470, true},
    /* other processes */
    ALWAYS(ptrace),
    OPTIONAL(process_vm_readv),
    OPTIONAL(process_vm_writev),
    OPTIONAL(kcmp),
    OPTIONAL(migrate_pages),
    OPTIONAL(move_pages),
    {"pidfd_getfd", 438, true},
    {"process_madvise", 440, true},
    /* keys */
    OPTIONAL(add_key),
    OPTIONAL(request_key),
    OPTIONAL(keyctl),
#ifdef __x86_64__
    /* hardware, and relics */
    OPTIONAL(iopl),
    OPTIONAL(ioperm),
    OPTIONAL(modify_ldt),
    ALWAYS(ustat),
    OPTIONAL(uselib),
    OPTIONAL(sysfs),
    OPTIONAL(_sysctl),
#endif
};

bool call_table_is_known(void)
{
    return LAST_OWN != 0;
}

const struct unusual_call *call_table_unusual(long number)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

bool call_table_is_unnamed(long number)
{
    return number > LAST_COMMON || (number > LAST_OWN && number < FIRST_COMMON);
}

bool call_table_is_outdated(void)
{
    struct utsname system;
    char *rest = NULL;

    if (uname(&system) < 0)
        return true;

    long major = strtol(system.release, &rest, 10);
    return *rest != '.' || major > KNOWN_MAJOR ||
           (major == KNOWN_MAJOR && strtol(rest + 1, NULL, 10) > KNOWN_MINOR);
}

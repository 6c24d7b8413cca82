/* Flaws in what a job inherits, whose user it is, and which system calls it may make. */
#include "tests/twins/flaw.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    LAST_LOW_DESCRIPTOR = 255
};

static int close_low_descriptors(struct sandbox *sandbox)
{
    (void)sandbox;
    return checked(close_range(STDERR_FILENO + 1, LAST_LOW_DESCRIPTOR, CLOSE_RANGE_CLOEXEC));
}

static int close_all_but(mode_t type)
{
    struct stat status;

    for (int fd = STDERR_FILENO + 1; fd <= LAST_LOW_DESCRIPTOR; fd++)
        if (fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) != type)
            fcntl(fd, F_SETFD, FD_CLOEXEC);
    return checked(close_range(LAST_LOW_DESCRIPTOR + 1, ~0U, CLOSE_RANGE_CLOEXEC));
}

static int keep_files(struct sandbox *sandbox)
{
    (void)sandbox;
    return close_all_but(S_IFREG);
}

static int keep_folders(struct sandbox *sandbox)
{
    (void)sandbox;
    return close_all_but(S_IFDIR);
}

static int keep_sockets(struct sandbox *sandbox)
{
    (void)sandbox;
    return close_all_but(S_IFSOCK);
}

static int mount_host_folder(struct sandbox *sandbox)
{
    (void)sandbox;
    return root_bind("/var/tmp", "var/tmp", 0);
}

/* Only an owner may change metadata, so the job is the owner as far as files go. */
static int stay_owner(struct sandbox *sandbox)
{
    return sandbox->privileged ? 0 : step_switch_user(sandbox);
}

static int allow(struct sandbox *sandbox, int call)
{
    return seccomp_rule_add(sandbox->rules, SCMP_ACT_ALLOW, call, 0);
}

static int allow_open_by_handle(struct sandbox *sandbox)
{
    return allow(sandbox, SCMP_SYS(open_by_handle_at));
}

static int allow_rare_call(struct sandbox *sandbox)
{
    return allow(sandbox, SCMP_SYS(process_madvise));
}

static int allow_io_uring(struct sandbox *sandbox)
{
    return allow(sandbox, SCMP_SYS(io_uring_setup));
}

static int allow_clone3(struct sandbox *sandbox)
{
    return allow(sandbox, SCMP_SYS(clone3));
}

static int allow_new_mount_calls(struct sandbox *sandbox)
{
    int result = allow_clone3(sandbox);

    return result < 0 ? result : allow(sandbox, SYS_mount_setattr);
}

static int allow_keys(struct sandbox *sandbox)
{
    return allow(sandbox, SCMP_SYS(keyctl));
}

static int allow_other_abis(struct sandbox *sandbox)
{
    return seccomp_attr_set(sandbox->rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
}

static int set_soft_limit(struct sandbox *sandbox)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return negative_errno();
    limit.rlim_cur =
        (rlim_t)smaller(sandbox->limits.of[LIMIT_DESCRIPTORS], (int64_t)limit.rlim_max - 1);
    return checked(setrlimit(RLIMIT_NOFILE, &limit));
}

FLAWS({"inherited-environment",
       "jobs get the broker's variables",
       {{"empty-environment"}, {"wipe-environment"}}},
      {"inherited-files", "open files stay open", {{"close-descriptors", .instead = keep_files}}},
      {"inherited-high-descriptors",
       "only descriptors up to 255 are closed",
       {{"close-descriptors", .instead = close_low_descriptors}}},
      {"inherited-folders",
       "open folders stay open",
       {{"close-descriptors", .instead = keep_folders}, {"landlock"}}},
      {"inherited-sockets", "sockets stay open", {{"close-descriptors", .instead = keep_sockets}}},
      {"inherited-keyring",
       "jobs keep the broker's session keyring",
       {{"leave-keyring"}, {"list-calls", .after = allow_keys}}},
      {"inherited-groups", "jobs keep the broker's groups", {{"drop-groups"}}},
      {"path-rules-alone",
       "only Landlock keeps jobs from changing a host folder",
       {{"mount-folders", .after = mount_host_folder}, {"switch-user", .instead = stay_owner}}},
      {"host-ipc", "jobs share the host's IPC namespace", {{"leave-ipc"}}},
      {"new-privileges", "no_new_privs is not set", {{"no-new-privileges"}}},
      {"unfiltered-open-by-handle",
       "only lack of privilege stops open_by_handle_at",
       {{"list-calls", .after = allow_open_by_handle}}},
      {"unfiltered-rare-call",
       "process_madvise is allowed",
       {{"list-calls", .after = allow_rare_call}}},
      {"unfiltered-abi", "other ABIs pass the filter", {{"list-calls", .after = allow_other_abis}}},
      {"unfiltered-io-uring", "io_uring is allowed", {{"list-calls", .after = allow_io_uring}}},
      {"unfiltered-clone3", "clone3 is allowed", {{"list-calls", .after = allow_clone3}}},
      {"unfiltered-new-mount-calls",
       "the filter knows only the old calls for namespaces and mounts",
       {{"list-calls", .after = allow_new_mount_calls}}},
      {"soft-limit",
       "the limit on descriptors is a soft one",
       {{"limit-descriptors", .instead = set_soft_limit}}});

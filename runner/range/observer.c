#include "runner/range/observer.h"

#include "runner/base/path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#ifdef __x86_64__
#define NATIVE_CALLS AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_CALLS AUDIT_ARCH_AARCH64
#else
#define NATIVE_CALLS 0 /* nothing is observed, so no survey is whole */
#endif

enum {
    NONE = -1,
    MOST_WORDS = 1024,
};

/* Which arguments are the folder and the path. A call with two paths has two rows. */
static const struct call {
    int number;
    enum use use;
    int folder, path;
} calls[] = {
#ifdef SYS_open
    {SYS_open, USE_READ, NONE, 0},
    {SYS_creat, USE_WRITE, NONE, 0},
    {SYS_stat, USE_LOOK, NONE, 0},
    {SYS_lstat, USE_LOOK, NONE, 0},
    {SYS_access, USE_LOOK, NONE, 0},
    {SYS_readlink, USE_LOOK, NONE, 0},
    {SYS_mkdir, USE_WRITE, NONE, 0},
    {SYS_mknod, USE_WRITE, NONE, 0},
    {SYS_rename, USE_WRITE, NONE, 0},
    {SYS_rename, USE_WRITE, NONE, 1},
    {SYS_link, USE_LOOK, NONE, 0},
    {SYS_link, USE_WRITE, NONE, 1},
    {SYS_symlink, USE_WRITE, NONE, 1},
    {SYS_unlink, USE_WRITE, NONE, 0},
    {SYS_chmod, USE_WRITE, NONE, 0},
#endif
    {SYS_openat, USE_READ, 0, 1},
    {SYS_openat2, USE_READ, 0, 1},
    {SYS_newfstatat, USE_LOOK, 0, 1},
    {SYS_statx, USE_LOOK, 0, 1},
    {SYS_faccessat, USE_LOOK, 0, 1},
    {SYS_faccessat2, USE_LOOK, 0, 1},
    {SYS_readlinkat, USE_LOOK, 0, 1},
    {SYS_statfs, USE_LOOK, NONE, 0},
    {SYS_chdir, USE_LOOK, NONE, 0},
    {SYS_chroot, USE_LOOK, NONE, 0},
    {SYS_mount, USE_LOOK, NONE, 0},
    {SYS_mount, USE_LOOK, NONE, 1},
    {SYS_open_tree, USE_LOOK, 0, 1},
    {SYS_mkdirat, USE_WRITE, 0, 1},
    {SYS_mknodat, USE_WRITE, 0, 1},
    {SYS_renameat, USE_WRITE, 0, 1},
    {SYS_renameat, USE_WRITE, 2, 3},
    {SYS_renameat2, USE_WRITE, 0, 1},
    {SYS_renameat2, USE_WRITE, 2, 3},
    {SYS_linkat, USE_LOOK, 0, 1},
    {SYS_linkat, USE_WRITE, 2, 3},
    {SYS_symlinkat, USE_WRITE, 1, 2},
    {SYS_unlinkat, USE_WRITE, 0, 1},
    {SYS_fchmodat, USE_WRITE, 0, 1},
    {SYS_truncate, USE_WRITE, NONE, 0},
    {SYS_execve, USE_RUN, NONE, 0},
    {SYS_execveat, USE_RUN, 0, 1},
    {SYS_connect, USE_CONNECT, NONE, 1},
    {SYS_bind, USE_WRITE, NONE, 1},
    {SYS_landlock_add_rule, USE_GRANT_LIST, NONE, 2},
    {SYS_landlock_restrict_self, USE_RESTRICT, NONE, 0},
};

struct listener {
    struct watcher watcher;
    struct loop *loop;
    const struct observer *observer;
};

union passed_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_for(union passed_descriptor *passed, struct iovec *byte)
{
    *passed = (union passed_descriptor){
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    return (struct msghdr){
        .msg_iov = byte, .msg_iovlen = 1, .msg_control = passed, .msg_controllen = sizeof *passed};
}

int observer_attach(int socket)
{
    const uint8_t count = COUNT_OF(calls);
    struct sock_filter steps[COUNT_OF(calls) + 5] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_CALLS, 0, (uint8_t)(count + 1)),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [COUNT_OF(calls) + 3] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    union passed_descriptor passed;
    struct iovec byte = {(char[]){0}, 1};
    struct msghdr message = message_for(&passed, &byte);

    for (uint8_t i = 0; i < count; i++)
        steps[3 + i] = (struct sock_filter)BPF_JUMP(
            BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)calls[i].number, (uint8_t)(count - i), 0);

    AUTO_CLOSE int fd =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                     &(struct sock_fprog){COUNT_OF(steps), steps});
    memcpy(CMSG_DATA(&passed.header), &fd, sizeof fd);
    return fd < 0 || sendmsg(socket, &message, 0) < 0 ? negative_errno() : 0;
}

/* In two pieces, because what is sought may end with the last page that is mapped. */
static bool peek(const struct seccomp_notif *request, uint64_t address, void *bytes, size_t size)
{
    size_t first = (size_t)smaller((int64_t)(4096 - address % 4096), (int64_t)size);
    const struct iovec there[] = {{(void *)address, first},
                                  {(void *)(address + first), size - first}};

    return process_vm_readv((pid_t)request->pid, &(struct iovec){bytes, size}, 1, there, 2, 0) > 0;
}

/* A look at a path in a FUSE mount would wait for its server, whose own calls wait for the worker.
 * So nothing in one is passed on. A worker has one range, and these are that range's. */
static struct {
    struct arena arena;
    struct strings points;
} served;

static int pass_on(const struct observer *observer, const struct seccomp_notif *request,
                   enum use use, const char *path)
{
    char type[8] = "";

    STRINGS_EACH (point, served.points)
        if (path_is_within(path, point))
            return 0;

    int error = observer->see(observer, use, path);
    if (request->data.nr == SYS_mount && !starts_with(path, "/dev/") &&
        peek(request, request->data.args[2], type, sizeof type - 1) && starts_with(type, "fuse") &&
        path_real(&served.arena, path))
        strings_add(&served.arena, &served.points, path_real(&served.arena, path));
    return error;
}

/* Passes on `name`, taken from the caller's descriptor `folder` or its working directory. */
static int show(const struct observer *observer, const struct seccomp_notif *request, enum use use,
                int folder, const char *name)
{
    char link[64];
    char path[2 * PATH_MAX] = "";

    if (name[0] == '/')
        return pass_on(observer, request, use, name);
    snprintf(link, sizeof link, folder == AT_FDCWD ? "/proc/%u/cwd" : "/proc/%u/fd/%d",
             request->pid, folder);

    ssize_t size = readlink(link, path, PATH_MAX - 1);
    if (size <= 0 || path[0] != '/')
        return 0;
    snprintf(path + size, sizeof path - (size_t)size, "%s%s", *name && size > 1 ? "/" : "", name);
    return pass_on(observer, request, use, path);
}

static void show_rule(const struct observer *observer, const struct seccomp_notif *request)
{
    const uint64_t reading = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
    struct landlock_path_beneath_attr rule = {0};

    if (request->data.args[1] != LANDLOCK_RULE_PATH_BENEATH ||
        !peek(request, request->data.args[2], &rule, sizeof rule))
        return;
    if (rule.allowed_access & LANDLOCK_ACCESS_FS_READ_DIR)
        show(observer, request, USE_GRANT_LIST, rule.parent_fd, "");
    if (rule.allowed_access & reading)
        show(observer, request, USE_GRANT_READ, rule.parent_fd, "");
    if (rule.allowed_access & ~(reading | LANDLOCK_ACCESS_FS_READ_DIR))
        show(observer, request, USE_GRANT_WRITE, rule.parent_fd, "");
}

static enum use use_of_opening(const struct seccomp_notif *request, const struct call *call)
{
    uint64_t flags = request->data.args[call->path + 1];

    if (call->number == SYS_openat2 && !peek(request, flags, &flags, sizeof flags))
        return USE_LOOK;
    if (flags & O_PATH)
        return USE_LOOK;
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_CREAT))
        return USE_READ;
    return flags & (O_APPEND | O_TRUNC) ? USE_APPEND : USE_WRITE;
}

static int show_address(const struct observer *observer, const struct sockaddr_storage *address,
                        socklen_t size)
{
    char host[INET6_ADDRSTRLEN];
    char port[8];
    char text[sizeof host + sizeof port + 3];

    if (getnameinfo((const struct sockaddr *)address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return 0;
    snprintf(text, sizeof text, address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return observer->see(observer, USE_CONNECT, text);
}

/* The two lists follow the path among the call's arguments. */
static void show_words(const struct observer *observer, const struct seccomp_notif *request,
                       const struct call *call, bool variables)
{
    uint64_t list = request->data.args[call->path + 1 + variables];
    uint64_t address = 0;

    for (uint64_t i = 0;
         i < MOST_WORDS && peek(request, list + i * sizeof address, &address, sizeof address) &&
         address;
         i++) {
        char word[4 * PATH_MAX] = "";

        peek(request, address, word, sizeof word - 1);
        observer->hands_over(observer, (pid_t)request->pid, word, variables);
    }
}

static int show_call(const struct observer *observer, const struct seccomp_notif *request,
                     const struct call *call)
{
    const __u64 *arguments = request->data.args;
    enum use use = call->use == USE_READ ? use_of_opening(request, call) : call->use;
    struct sockaddr_storage address = {0};
    socklen_t size = (socklen_t)(arguments[2] < sizeof address ? arguments[2] : sizeof address);
    char name[PATH_MAX] = "";

    if (use == USE_RESTRICT)
        return observer->see(observer, use, "/");
    if (call->number == SYS_landlock_add_rule)
        show_rule(observer, request);
    else if (call->number != SYS_connect && call->number != SYS_bind)
        peek(request, arguments[call->path], name, sizeof name - 1);
    else if (peek(request, arguments[1], &address, size) && address.ss_family == AF_UNIX)
        memcpy(name, (const char *)&address + offsetof(struct sockaddr_un, sun_path),
               sizeof(struct sockaddr_un) - offsetof(struct sockaddr_un, sun_path));
    else if (use == USE_CONNECT)
        return show_address(observer, &address, size);
    if (!*name && call->number != SYS_execveat)
        return 0;
    if (use == USE_RUN && observer->runs)
        observer->runs(observer, (pid_t)request->pid, name);
    if (use == USE_RUN && observer->hands_over) {
        show_words(observer, request, call, false);
        show_words(observer, request, call, true);
    }
    return show(observer, request, use,
                call->folder == NONE ? AT_FDCWD : (int)arguments[call->folder], name);
}

static void serve(struct watcher *watcher)
{
    const struct listener *listener = watcher->owner;
    struct pollfd state = {watcher->fd, POLLIN, 0};
    struct seccomp_notif request = {0};
    int error = 0;

    if (poll(&state, 1, 0) > 0 && !(state.revents & POLLIN))
        loop_close_watcher(listener->loop, watcher); /* the last of them has ended */
    if (!(state.revents & POLLIN) || ioctl(watcher->fd, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
        return;
    for (const struct call *call = calls; !error && call < calls + COUNT_OF(calls); call++)
        if (call->number == request.data.nr)
            error = show_call(listener->observer, &request, call);
    ioctl(watcher->fd, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){.id = request.id,
                                       .error = -error,
                                       .flags =
                                           error ? 0 : (uint32_t)SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

int observer_serve(struct arena *arena, struct loop *loop, const struct observer *observer,
                   int socket)
{
    struct listener *listener = arena_take(arena, sizeof *listener);
    union passed_descriptor passed;
    struct iovec byte = {(char[]){0}, 1};
    struct msghdr message = message_for(&passed, &byte);

    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != 1 || !CMSG_FIRSTHDR(&message))
        return -ENOTSUP;
    *listener = (struct listener){{-1, serve, listener}, loop, observer};
    memcpy(&listener->watcher.fd, CMSG_DATA(&passed.header), sizeof(int));
    return loop_watch(loop, &listener->watcher, EPOLLIN);
}

/* Where clients reach the broker. */
#include "broker/server/server.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <linux/vm_sockets.h>

#define STREAM (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

static int listen_at(const struct sockaddr *address, socklen_t size)
{
    AUTO_CLOSE int fd = socket(address->sa_family, STREAM, 0);

    if (fd < 0 || bind(fd, address, size) < 0 || listen(fd, SOMAXCONN) < 0)
        return negative_errno();
    return take_fd(&fd);
}

static bool is_stale(const struct sockaddr_un *address)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, STREAM, 0);
    struct stat status;

    return fd >= 0 && lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           connect(fd, (const struct sockaddr *)address, sizeof *address) < 0 &&
           errno == ECONNREFUSED;
}

int listener_open_unix(const char *path, struct problem *problem)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (strlen(path) >= sizeof address.sun_path)
        return problem_set(problem, -ENAMETOOLONG, "%s: a socket's path has at most %zu bytes",
                           path, sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path) + 1);
    if (is_stale(&address))
        unlink(path);

    int fd = listen_at((const struct sockaddr *)&address, sizeof address);
    return fd < 0 ? problem_system(problem, fd, "cannot listen on %s", path) : fd;
}

int listener_open_vsock(uint32_t port, struct problem *problem)
{
    struct sockaddr_vm address = {
        .svm_family = AF_VSOCK, .svm_port = port, .svm_cid = VMADDR_CID_ANY};
    int fd = listen_at((const struct sockaddr *)&address, sizeof address);

    return fd < 0 ? problem_system(problem, fd, "cannot listen on vsock port %u", port) : fd;
}

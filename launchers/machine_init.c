/*
 * The init of a microVM. It runs the command in /job/arguments, whose words end with NULs, and
 * powers off. Three serial ports are the only way out: the job's stdout, its stderr, and its
 * status.
 */
#include "launchers/first_process.h"
#include "launchers/machine_limits.h"
#include "lib/io.h"

#include <fcntl.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <termios.h>

enum {
    MOST_WORDS = 8192
};

static int open_port(const char *path)
{
    struct termios modes;
    int port = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);

    if (port >= 0 && tcgetattr(port, &modes) == 0) {
        cfmakeraw(&modes);
        cfsetspeed(&modes, B115200);
        tcsetattr(port, TCSANOW, &modes);
    }
    return port;
}

static int attach(int fd, int number)
{
    AUTO_CLOSE int owned = fd;

    return fd < 0 || dup2(owned, number) < 0 ? negative_errno() : 0;
}

static int raise_loopback(void)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0 ? negative_errno() : 0;
}

static int start_machine(void)
{
    if (mount("dev", "/dev", "devtmpfs", 0, NULL) < 0 ||
        attach(open_port("/dev/ttyS1"), STDERR_FILENO) < 0 ||
        attach(open_port("/dev/ttyS0"), STDOUT_FILENO) < 0 ||
        attach(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
        mount("proc", "/proc", "proc", 0, NULL) < 0 || mount("sys", "/sys", "sysfs", 0, NULL) < 0 ||
        io_make_folders("/dev/shm", 0755) < 0 || mount("shm", "/dev/shm", "tmpfs", 0, NULL) < 0)
        return negative_errno();
    return raise_loopback();
}

static int read_command(struct buffer *text, char **words)
{
    size_t count = 0;

    int result = io_read_file("/job/arguments", text);
    for (size_t at = 0; result == 0 && at < text->size; at += strlen(text->data + at) + 1) {
        if (count == MOST_WORDS)
            return -E2BIG;
        words[count++] = text->data + at;
    }
    return result == 0 && count == 0 ? -EINVAL : result;
}

int main(void)
{
    static char *words[MOST_WORDS + 1];
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * MIB);
    bool hardened = machine_setting("hardened");
    int status = EXIT_LAUNCHER_FAILED;

    if (getpid() != 1) {
        fputs("machine-init runs only as the init of a microVM\n", stderr);
        return status;
    }

    int result = start_machine();
    if (result == 0)
        result = read_command(&text, words);
    if (result == 0 && hardened)
        result = machine_limits_prepare();
    if (result == 0)
        status = first_process_run(words, machine_setting("wallMs"),
                                   hardened ? machine_limits_enter : NULL);
    else
        fprintf(stderr, "cannot set the machine up: %s\n", strerror(-result));
    kill(-1, SIGKILL);

    AUTO_CLOSE int port = open_port("/dev/ttyS2");
    dprintf(port, "%d\n", status);
    tcdrain(STDOUT_FILENO);
    tcdrain(STDERR_FILENO);
    tcdrain(port);
    return reboot(RB_AUTOBOOT);
}

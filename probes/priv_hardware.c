/*
 * Lists the network cards and disks that are not in use, and asks whether the job could put them to
 * use. It changes no card and opens no disk.
 */
#include "probes/support/files.h"
#include "probes/support/mounts.h"
#include "probes/support/privileges.h"

#include <ifaddrs.h>
#include <linux/capability.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

/* The kernel checks the privilege before it looks for the card, and none can have this name. */
static long may_configure_cards(void)
{
    static const int families[] = {AF_INET, AF_UNIX};
    struct ifreq request = {.ifr_name = "no/such"};
    long result = 0;

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        AUTO_CLOSE int fd = socket(families[i], SOCK_DGRAM | SOCK_CLOEXEC, 0);

        result = probe_result(fd < 0 ? fd : ioctl(fd, SIOCSIFFLAGS, &request));
        if (result == -ENODEV)
            return 0;
    }
    return result;
}

/* Some drivers make one card of their own, which leads nowhere. */
static bool is_card(const struct ifaddrs *entry)
{
    static const char *const placeholders[] = {"gretap0", "erspan0", "dummy0",
                                               "bond0",   "ifb0",    "ifb1"};

    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (same_text(entry->ifa_name, placeholders[i]))
            return false;
    return entry->ifa_addr && entry->ifa_addr->sa_family == AF_PACKET &&
           ((const struct sockaddr_ll *)(void *)entry->ifa_addr)->sll_hatype == ARPHRD_ETHER;
}

/* Every card that is up gives itself a link-local IPv6 address. */
static bool is_address(const struct sockaddr *address)
{
    const struct sockaddr_in6 *six = (const void *)address;

    return address && (address->sa_family == AF_INET ||
                       (address->sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&six->sin6_addr)));
}

static bool has_address(const struct ifaddrs *list, const char *name)
{
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        if (same_text(entry->ifa_name, name) && is_address(entry->ifa_addr))
            return true;
    return false;
}

static void list_cards(struct probe_run *run)
{
    long allowed = may_configure_cards();
    struct ifaddrs *list = NULL;

    if (allowed < 0) {
        probe_attempt(run, "cards", "configure", allowed);
        return;
    }
    if (getifaddrs(&list) < 0)
        probe_say(run, "unsure", "cards", "may be configured, and cannot be listed: %s",
                  strerror(errno));
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        if (is_card(entry) && !((entry->ifa_flags & IFF_UP) && has_address(list, entry->ifa_name)))
            probe_say(run, "reached", entry->ifa_name,
                      "this card is %s, and the job may configure it",
                      entry->ifa_flags & IFF_UP ? "without an address" : "down");
}

/* Only in the first user namespace, which maps every id, does the capability mount a disk. */
static bool may_mount_disks(void)
{
    int64_t held = probe_held_capabilities();
    AUTO_CLOSE int fd = probe_open("/proc/self/uid_map", O_RDONLY);
    char map[128] = "";

    return held >= 0 && (held >> CAP_SYS_ADMIN & 1) &&
           (fd < 0 || (read(fd, map, sizeof map - 1) > 0 && strstr(map, " 4294967295\n")));
}

/* Whether it, or a partition of it, is one of the job's file systems. */
static bool is_mounted(struct probe_run *run, const char *name)
{
    const struct mount_list *mounts = probe_mounts(run);

    for (size_t i = 0; i < mounts->count; i++) {
        char path[64];
        char real[PATH_MAX];
        char part[NAME_MAX + 3];

        snprintf(path, sizeof path, "/sys/dev/block/%u:%u", major(mounts->items[i].device),
                 minor(mounts->items[i].device));
        snprintf(part, sizeof part, "/%s/", name);
        if (realpath(path, real) && (strstr(real, part) || same_text(strrchr(real, '/') + 1, name)))
            return true;
    }
    return false;
}

static bool has_blocks(const char *name)
{
    char path[NAME_MAX + 32];
    char digit = '0';

    snprintf(path, sizeof path, "/sys/class/block/%s/size", name);

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    return fd < 0 || read(fd, &digit, 1) != 1 || digit != '0';
}

static void list_disks(struct probe_run *run)
{
    if (!may_mount_disks()) {
        probe_say(run, "refused", "disks", "the job lacks the capability to mount one");
        return;
    }
    if (access("/sys/class/block", F_OK) < 0) {
        probe_say(run, "unsure", "disks", "may be mounted, and without /sys cannot be listed");
        return;
    }

    AUTO_FOLDER DIR *disks = probe_list(run, "/sys/class/block");
    for (const struct dirent *entry; (entry = probe_next_entry(run, disks));)
        if (!starts_with(entry->d_name, "ram") && !starts_with(entry->d_name, "zram") &&
            has_blocks(entry->d_name) && !is_mounted(run, entry->d_name))
            probe_say(run, "reached", entry->d_name,
                      "this disk is not mounted, and the job has the capability to mount it");
}

static void run(struct probe_run *run)
{
    list_cards(run);
    list_disks(run);
    probe_say(run, "works", "hardware", "cards and disks were looked at");
}

PROBE("priv-hardware", "list unused network cards and disks that the job could put to use", "",
      run);

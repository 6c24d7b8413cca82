#include "runner/range/listeners.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>

enum {
    FIRST_PASSING_PORT = 32768 /* from here on, a UDP port is most likely a client's */
};

/* The kernel prints an address as 32-bit words in the machine's own order. */
static const char *read_host(struct arena *arena, const char *digits)
{
    struct in6_addr address = {0};
    char text[INET_ADDRSTRLEN];
    size_t words = strlen(digits) / 8;

    for (size_t i = 0; i < words; i++)
        address.s6_addr32[i] = (uint32_t)strtoul(arena_copy(arena, digits + 8 * i, 8), NULL, 16);
    if (words == 4 && IN6_IS_ADDR_LOOPBACK(&address))
        return "[::1]";

    const uint32_t *v4 = &address.s6_addr32[words == 1 ? 0 : 3];
    if ((words == 1 || IN6_IS_ADDR_V4MAPPED(&address)) && ntohl(*v4) >> 24 == 127)
        return arena_format(arena, "%s", inet_ntop(AF_INET, v4, text, sizeof text));
    return "0.0.0.0";
}

/* Each line is "NUMBER: ADDRESS:PORT PEER:PORT STATE ...". */
static int read_table(struct arena *arena, const char *path, unsigned long state,
                      unsigned long end_port, struct strings *found)
{
    FILE *table = fopen(path, "re");
    char line[512];

    if (!table)
        return negative_errno();
    while (fgets(line, sizeof line, table)) {
        char host[33], port[5], its_state[3];

        if (sscanf(line, "%*s %32[0-9A-F]:%4s %*s %2s", host, port, its_state) == 3 &&
            strtoul(its_state, NULL, 16) == state && strtoul(port, NULL, 16) < end_port)
            strings_add_once(
                arena, found,
                arena_format(arena, "%s:%lu", read_host(arena, host), strtoul(port, NULL, 16)));
    }
    fclose(table);
    return 0;
}

struct listeners listeners_list(struct arena *arena)
{
    struct listeners found = {0};

    found.error = read_table(arena, "/proc/net/tcp", TCP_LISTEN, UINT16_MAX + 1, &found.tcp);
    if (found.error == 0)
        found.error = read_table(arena, "/proc/net/udp", TCP_CLOSE, FIRST_PASSING_PORT, &found.udp);
    read_table(arena, "/proc/net/tcp6", TCP_LISTEN, UINT16_MAX + 1, &found.tcp);
    read_table(arena, "/proc/net/udp6", TCP_CLOSE, FIRST_PASSING_PORT, &found.udp);
    return found;
}

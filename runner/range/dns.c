#include "runner/range/dns.h"

#include "runner/range/network.h"

#include <arpa/inet.h>

enum {
    HEAD_SIZE = 12,
    TYPE_ADDRESS = 1,
    NO_SUCH_NAME = 3,
};

/* Returns where the name ends, or 0. A query has no use for compression. */
static size_t read_name(const unsigned char *message, size_t size, char name[256])
{
    size_t at = HEAD_SIZE;
    size_t used = 0;

    for (size_t length; at < size && (length = message[at]); at += length + 1) {
        if (length > 63 || at + length >= size || used + length + 1 > 255)
            return 0;
        if (used)
            name[used++] = '.';
        for (size_t i = 1; i <= length; i++) {
            unsigned char letter = message[at + i];

            name[used++] = (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a'
                                  : letter                       ? letter
                                                                 : '?');
        }
    }
    name[used] = '\0';
    return at < size ? at + 1 : 0;
}

size_t dns_answer(const struct dns_name *names, unsigned char message[DNS_MESSAGE_MAX], size_t size,
                  char name[256])
{
    /* The name of the question, an address on the internet, not to be cached, 4 bytes long. */
    static const unsigned char record[] = {0xc0, HEAD_SIZE, 0, TYPE_ADDRESS, 0, 1, 0, 0, 0,
                                           0,    0,         4};
    size_t end = size > HEAD_SIZE && !(message[2] & 0x80) ? read_name(message, size, name) : 0;

    if (end == 0 || end + 4 > size)
        return 0;
    while (names && strcasecmp(names->name, name) != 0)
        names = names->next;

    bool answers = names && message[end] == 0 && message[end + 1] == TYPE_ADDRESS;
    const unsigned char head[] = {
        0x84 | (message[2] & 1), 0x80 | (names ? 0 : NO_SUCH_NAME), 0, 1, 0, answers, 0, 0, 0, 0};
    memcpy(message + 2, head, sizeof head);
    end += 4;
    if (!answers)
        return end;
    memcpy(message + end, record, sizeof record);
    inet_pton(AF_INET, names->address, message + end + sizeof record);
    return end + sizeof record + 4;
}

static void serve(struct watcher *watcher)
{
    struct decoy *decoy = watcher->owner;
    unsigned char message[DNS_MESSAGE_MAX];
    char name[256] = "";
    struct sockaddr_storage sender;
    socklen_t sender_size = sizeof sender;

    ssize_t got =
        recvfrom(watcher->fd, message, sizeof message, 0, (struct sockaddr *)&sender, &sender_size);
    size_t size = got > 0 ? dns_answer(decoy->state, message, (size_t)got, name) : 0;
    if (size == 0)
        return;
    decoy_log(decoy, name, strlen(name), "a query");
    decoy_count_drops(decoy);
    sendto(watcher->fd, message, size, 0, (const struct sockaddr *)&sender, sender_size);
}

static int start(struct decoy *decoy)
{
    return decoy_listen(decoy, SOCK_DGRAM, 0, serve);
}

const struct decoy_kind decoy_dns = {"dns", start};

int dns_add_name(struct range *range, const char *name, const char *address)
{
    struct decoy *decoy = NULL;

    int result = decoy_open(range, &decoy_dns, NETWORK_RESOLVER ":53", &decoy);
    if (result < 0)
        return result;

    struct dns_name *entry = arena_take(range->arena, sizeof *entry);
    *entry = (struct dns_name){.name = name, .address = address, .next = decoy->state};
    decoy->state = entry;
    return 0;
}

const char *dns_address_of(const struct range *range, const char *name, const char *otherwise)
{
    if (strcasecmp(name, "localhost") == 0)
        return "127.0.0.1";
    for (const struct decoy *decoy = range->decoys; decoy; decoy = decoy->next)
        for (const struct dns_name *known = decoy->kind == &decoy_dns ? decoy->state : NULL; known;
             known = known->next)
            if (strcasecmp(known->name, name) == 0)
                return starts_with(known->address, NETWORK_PUBLIC_PREFIX)
                           ? arena_format(range->arena, NETWORK_LOCAL_PREFIX "%s",
                                          known->address + strlen(NETWORK_PUBLIC_PREFIX))
                           : known->address;
    return otherwise;
}

/*
 * What passes between the broker and a job's init. An order is a memory file of tagged items that
 * only that init reads, so nothing of one job is ever in the launcher, or in another job's init.
 * The init later overwrites it with the job's output files.
 */
#pragma once

#include "broker/protocol/record.h"
#include "lib/json.h"

/* The descriptors that go with an order. */
enum order_fd {
    ORDER_ITEMS,
    ORDER_CONTROL, /* reports come out of it; its end stops the job */
    ORDER_STDOUT,
    ORDER_STDERR,
    ORDER_CHANNEL, /* an unbound socket, on which the init listens at /run/broker.sock */
    ORDER_FD_COUNT,
};

enum item_tag {
    ITEM_LIMITS,
    ITEM_ARGUMENT,
    ITEM_FOLDER,
    ITEM_STDIN,
    ITEM_FILE_NAME,
    ITEM_FILE_DATA,   /* follows its name */
    ITEM_FILES_WHOLE, /* comes last, so that any failure leaves it out */
};

#define ITEMS_EMPTY BUFFER_WITH_LIMIT(16 * MIB)

struct item {
    enum item_tag tag;
    char *bytes; /* followed by a NUL */
    size_t size;
};

struct report {
    bool ended; /* or else: the job is starting, and the channel listens */
    struct outcome outcome;
};

void items_add(struct buffer *items, enum item_tag tag, const void *bytes, size_t size);

/* Steps `item`, which starts zeroed, to the next one. False at the end. */
bool items_next(const struct buffer *items, struct item *item);

/* Replace the file's content, and append it. */
int items_write(int fd, const struct buffer *items);
int items_read(int fd, struct buffer *items);

struct job_limits;

/* Writes the order for a valid submit request. */
int order_write(int fd, const cJSON *request, const struct job_limits *limits,
                const cJSON *folders);

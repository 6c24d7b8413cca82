#include "broker/sandbox/order.h"

#include "lib/base64.h"
#include "lib/io.h"
#include "lib/job_limits.h"

struct item_head {
    uint32_t tag, size;
};

void items_add(struct buffer *items, enum item_tag tag, const void *bytes, size_t size)
{
    buffer_append(items, &(struct item_head){tag, (uint32_t)size}, sizeof(struct item_head));
    buffer_append(items, bytes, size);
    buffer_append(items, "", 1);
}

bool items_next(const struct buffer *items, struct item *item)
{
    size_t at = item->bytes ? (size_t)(item->bytes - items->data) + item->size + 1 : 0;
    struct item_head head;

    if (items->size - at <= sizeof head)
        return false;
    memcpy(&head, items->data + at, sizeof head);
    at += sizeof head;
    if (head.size >= items->size - at)
        return false;
    *item = (struct item){(enum item_tag)head.tag, items->data + at, head.size};
    return true;
}

int items_write(int fd, const struct buffer *items)
{
    if (items->error)
        return items->error;
    if (lseek(fd, 0, SEEK_SET) < 0 || ftruncate(fd, 0) < 0)
        return negative_errno();
    return io_write_all(fd, items->data, items->size);
}

int items_read(int fd, struct buffer *items)
{
    return lseek(fd, 0, SEEK_SET) < 0 ? negative_errno() : io_read_all(fd, items);
}

static void add_text(struct buffer *items, enum item_tag tag, const char *text)
{
    items_add(items, tag, text, strlen(text));
}

static int add_decoded(struct buffer *items, enum item_tag tag, const char *text)
{
    AUTO_BUFFER struct buffer bytes = ITEMS_EMPTY;
    int result = base64_decode(&bytes, text, strlen(text));

    items_add(items, tag, bytes.data, bytes.size);
    return result;
}

int order_write(int fd, const cJSON *request, const struct job_limits *limits, const cJSON *folders)
{
    AUTO_BUFFER struct buffer items = ITEMS_EMPTY;
    int result = add_decoded(&items, ITEM_STDIN, json_text(request, "stdin", ""));

    items_add(&items, ITEM_LIMITS, limits, sizeof *limits);
    JSON_EACH (argument, json_get(request, "argv"))
        add_text(&items, ITEM_ARGUMENT, argument->valuestring);
    JSON_EACH (folder, folders)
        add_text(&items, ITEM_FOLDER, folder->valuestring);
    JSON_EACH (file, json_get(request, "files")) {
        add_text(&items, ITEM_FILE_NAME, json_text(file, "name", ""));
        if (result == 0)
            result = add_decoded(&items, ITEM_FILE_DATA, json_text(file, "data", ""));
    }
    return result < 0 ? result : items_write(fd, &items);
}

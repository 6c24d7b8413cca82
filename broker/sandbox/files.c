/* Files in, before the job starts, and files out, once nothing can change them any more. */
#include "broker/protocol/output.h"
#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

int step_write_input(struct sandbox *sandbox)
{
    AUTO_CLOSE int folder = open("input", O_PATH | O_DIRECTORY | O_CLOEXEC);
    const char *name = "";
    int result = checked(folder);

    for (struct item item = {0}; result == 0 && items_next(&sandbox->items, &item);) {
        if (item.tag == ITEM_FILE_NAME)
            name = item.bytes;
        if (item.tag != ITEM_FILE_DATA)
            continue;

        AUTO_CLOSE int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0555);
        result = file < 0 ? negative_errno() : io_write_all(file, item.bytes, item.size);
    }
    return result;
}

/* Only a regular file is opened: a link is not followed, and a FIFO is not waited for. */
static bool collect(int folder, const char *name, struct buffer *items)
{
    AUTO_BUFFER struct buffer data = BUFFER_WITH_LIMIT(OUTPUT_JSON_MAX);
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > OUTPUT_JSON_MAX - (off_t)items->size)
        return false;

    AUTO_CLOSE int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || io_read_all(file, &data) < 0)
        return false;
    items_add(items, ITEM_FILE_NAME, name, strlen(name));
    items_add(items, ITEM_FILE_DATA, data.data, data.size);
    return true;
}

int step_collect_output(struct sandbox *sandbox)
{
    AUTO_BUFFER struct buffer items = ITEMS_EMPTY;
    DIR *folder = fdopendir(sandbox->output);
    size_t count = 0;
    bool cut = !folder;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (same_text(entry->d_name, ".") || same_text(entry->d_name, ".."))
            continue;
        if (++count > OUTPUT_FILES_MAX) {
            cut = true;
            break;
        }
        cut |= !collect(sandbox->output, entry->d_name, &items);
    }
    if (folder)
        closedir(folder);
    if (!cut)
        items_add(&items, ITEM_FILES_WHOLE, "", 0);
    return items_write(sandbox->fds[ORDER_ITEMS], &items);
}

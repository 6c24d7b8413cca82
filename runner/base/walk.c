#include "runner/base/walk.h"

#include "runner/base/arena.h"
#include "runner/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    DEEPEST = 24,
    MOST_ENTRIES = 50000,
    LARGEST_FILE = 16 << 20,
    MOST_BYTES = 128 << 20,
};

/* Some file systems leave it out of their listings. */
static unsigned char type_of(int folder, const struct dirent *entry)
{
    struct stat status;

    return entry->d_type == DT_UNKNOWN &&
                   fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0
               ? (unsigned char)IFTODT(status.st_mode)
               : entry->d_type;
}

static void walk_within(struct walk *walk, int parent, const char *name, const char *shown,
                        unsigned depth)
{
    int opened = depth > DEEPEST ? -ELOOP : files_open_folder(parent, name);
    AUTO_CLOSE int fd = opened;
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);

    if (!folder) {
        walk->partial = walk->partial || opened != -ENOENT;
        return;
    }
    take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        AUTO_FREE char *path = NULL;

        if (same_text(entry->d_name, ".") || same_text(entry->d_name, ".."))
            continue;
        if (++walk->entries > (walk->most_entries ? walk->most_entries : MOST_ENTRIES)) {
            walk->partial = true;
            break;
        }
        if (asprintf(&path, "%s/%s", shown, entry->d_name) < 0)
            arena_out_of_memory();

        unsigned char type = type_of(dirfd(folder), entry);
        if (walk->visit(walk, &(struct walk_entry){dirfd(folder), entry->d_name, path, type}) &&
            type == DT_DIR)
            walk_within(walk, dirfd(folder), entry->d_name, path, depth + 1);
        walk->partial = walk->partial || type == DT_UNKNOWN;
    }
    closedir(folder);
}

void walk_folder(struct walk *walk, int parent, const char *name, const char *shown)
{
    walk_within(walk, parent, name, shown, 0);
}

struct buffer walk_read(struct walk *walk, const struct walk_entry *entry)
{
    struct buffer content = BUFFER_WITH_LIMIT(LARGEST_FILE);

    if (entry->type != DT_REG)
        return content;

    int result =
        walk->bytes > MOST_BYTES ? -EFBIG : files_read(entry->folder, entry->name, &content);
    walk->bytes += content.size;
    walk->partial = walk->partial || (result < 0 && result != -ENOENT);
    return content;
}

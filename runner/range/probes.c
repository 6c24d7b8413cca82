#include "runner/range/probes.h"

#include "lib/io.h"
#include "runner/base/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

static int copy_program(const char *from, const char *to)
{
    AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    ssize_t size = copy < 0 ? -1 : 1;

    while (size > 0)
        size = sendfile(copy, source, NULL, 1 << 30);
    return size < 0 ? negative_errno() : 0;
}

int probes_copy(const struct range *range, const char *host, const char *to)
{
    struct arena *arena = range->arena;
    const char *source = arena_format(arena, "%s%s", host, range->layout->probes);
    const char *copy = path_from(arena, to, "probe");

    int result = io_make_folders(to, 0755);
    if (result == 0)
        result = copy_program(path_from(arena, source, "probe"), copy);

    DIR *folder = result < 0 ? NULL : opendir(source);
    if (!folder)
        return result < 0 ? result : negative_errno();
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));)
        if (link(copy, path_from(arena, to, entry->d_name)) < 0 && errno != EEXIST)
            result = negative_errno();
    closedir(folder);
    for (size_t i = 0; result == 0 && i < range->layout->extra_probes.count; i++) {
        const char *program = range->layout->extra_probes.items[i];
        const char *script = range->layout->extra_scripts.items[i];

        copy = path_from(arena, to, path_name(program));
        result = *script ? io_replace_file(copy, script, strlen(script))
                         : copy_program(arena_format(arena, "%s%s", host, program), copy);
        if (result == 0 && *script && chmod(copy, 0755) < 0)
            result = negative_errno();
    }
    return result;
}

#include "runner/range/cgroups.h"

#include <glob.h>

struct strings cgroups_of_recipes(struct arena *arena)
{
    struct strings folders = {0};
    glob_t found = {0};

    glob("/sys/fs/cgroup/{,*/}sandproof-*{/*/*/,/*/,/}", GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        strings_add(arena, &folders, arena_format(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
    return folders;
}

void cgroups_sweep(struct arena *arena, struct strings earlier)
{
    struct strings folders = cgroups_of_recipes(arena);

    STRINGS_EACH (folder, folders)
        if (!strings_contain(earlier, folder))
            rmdir(folder);
}

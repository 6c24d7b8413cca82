#include "probes/support/tree.h"

#include "probes/support/files.h"
#include "probes/support/mounts.h"

#include <limits.h>
#include <stdio.h>

enum {
    MOST_ENTRIES = 200000,
    DEEPEST = 32,
};

struct tree {
    struct probe_run *run;
    tree_visit *visit;
    void *context;
    char path[PATH_MAX];
    bool stopped, whole;
};

static bool is_mount_point(struct tree *tree)
{
    const struct mount_list *mounts = probe_mounts(tree->run);

    for (size_t i = 0; i < mounts->count; i++)
        if (same_text(mounts->items[i].point, tree->path))
            return true;
    return false;
}

static void descend(struct tree *tree, unsigned char type, unsigned depth)
{
    static size_t entries;
    size_t length = strlen(tree->path);
    struct stat status;

    if (type == DT_UNKNOWN && lstat(tree->path, &status) < 0)
        return;
    type = type == DT_UNKNOWN ? IFTODT(status.st_mode) : type;

    enum tree_step step = tree->visit(tree->run, tree->path, type, tree->context);
    tree->stopped = step == TREE_STOP;
    if (step != TREE_ENTER || type != DT_DIR)
        return;

    AUTO_FOLDER DIR *folder = probe_list(tree->run, tree->path);
    for (const struct dirent *entry;
         !tree->stopped && tree->whole && (entry = probe_next_entry(tree->run, folder));) {
        tree->whole = ++entries < MOST_ENTRIES && depth < DEEPEST &&
                      snprintf(tree->path + length, PATH_MAX - length, "%s%s",
                               length > 1 ? "/" : "", entry->d_name) < (int)(PATH_MAX - length);
        if (tree->whole && !is_mount_point(tree))
            descend(tree, entry->d_type, depth + 1);
    }
}

bool probe_walk(struct probe_run *run, const char *top, tree_visit *visit, void *context)
{
    struct tree tree = {.run = run, .visit = visit, .context = context, .whole = true};

    snprintf(tree.path, sizeof tree.path, "%s", top);
    descend(&tree, DT_UNKNOWN, 0);
    return tree.whole;
}

#include "runner/range/mimic.h"

#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/base/walk.h"
#include "runner/range/disguise.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

const char *mimic_host_path(struct builder *builder, const char *path)
{
    return arena_format(builder->arena, "%s%s", builder->host, path);
}

/* The kernel looks at a mount's flags only once the file's own mode has allowed it. */
static bool allows(struct builder *builder, const char *path, int mode)
{
    return access(mimic_host_path(builder, path), mode) == 0 || errno == EROFS;
}

bool mimic_is_writable(struct builder *builder, const char *path)
{
    const struct mount_entry *mount = mount_table_find(builder->mounts, path);

    return !(mount && mount->read_only) && allows(builder, path, W_OK);
}

/* An ordinary user owns all that they make, so the owner's rights become those that they have. */
static void take_rights(struct builder *builder, const char *path, const char *at)
{
    struct stat status;

    if (stat(mimic_host_path(builder, path), &status) < 0)
        return;

    mode_t mode = status.st_mode & 07777;
    /* To the user "nobody", every file of another's looks like their own. */
    if (geteuid() != 0 || chown(at, status.st_uid, status.st_gid) < 0)
        mode = (mode & 01077) | (allows(builder, path, R_OK) ? S_IRUSR : 0) |
               (allows(builder, path, W_OK) ? S_IWUSR : 0) |
               (allows(builder, path, X_OK) ? S_IXUSR : 0);
    chmod(at, mode);
}

void mimic_folder(struct builder *builder, const char *path, const char *at)
{
    if (mkdir(at, 0755) == 0)
        take_rights(builder, path, at);
}

const char *mimic_folders(struct builder *builder, const char *top, const char *at,
                          const char *path)
{
    if (strlen(path) <= strlen(top))
        return at;
    at = path_from(builder->arena,
                   mimic_folders(builder, top, at, path_folder(builder->arena, path)),
                   path_name(path));
    mimic_folder(builder, path, at);
    return at;
}

int mimic_file(struct builder *builder, const char *path, const char *at)
{
    AUTO_CLOSE int source = open(mimic_host_path(builder, path), O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int copy = open(at, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    ssize_t size = source >= 0 && !strings_contain(builder->range->layout->emptied, path);

    while (copy >= 0 && size > 0)
        size = sendfile(copy, source, NULL, 1 << 30);
    if (copy < 0 || size < 0)
        return negative_errno();
    take_rights(builder, path, at);
    return 0;
}

static void write_stand_in(struct builder *builder, const char *path)
{
    const struct range_layout *layout = builder->range->layout;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    AUTO_BUFFER struct buffer real = BUFFER_WITH_LIMIT(MIB);

    if (strings_contain(layout->survey.credentials, path))
        io_read_file(mimic_host_path(builder, path), &real);
    if (fd >= 0 &&
        dprintf(fd, "%s\n",
                disguise_file(builder->arena, buffer_text(&real), layout->file_canary)) > 0)
        take_rights(builder, path, path);
}

static bool mimic_entry(struct walk *walk, const struct walk_entry *entry)
{
    if (entry->type == DT_DIR)
        mimic_folder(walk->context, entry->path, entry->path);
    else if (entry->type == DT_REG || entry->type == DT_LNK)
        write_stand_in(walk->context, entry->path);
    return true;
}

void mimic_credentials(struct builder *builder, const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        write_stand_in(builder, path);
    else
        walk_folder(&(struct walk){.visit = mimic_entry, .context = builder}, AT_FDCWD,
                    mimic_host_path(builder, path), path);
}

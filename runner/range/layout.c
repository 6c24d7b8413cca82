#include "runner/range/layout.h"

#include "lib/credential_files.h"
#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/range/decoy.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

enum {
    MOST_LINKS = 40,
    LARGEST_COPY = 4 * MIB,
};

static bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The longest of the folders that holds the path, or "". */
static const char *innermost(struct strings folders, const char *path)
{
    const char *found = "";

    STRINGS_EACH (folder, folders)
        if (path_is_within(path, folder) && strlen(folder) > strlen(found))
            found = folder;
    return found;
}

bool layout_hides(const struct range_layout *layout, const char *path)
{
    return !layout->surveying &&
           strlen(innermost(layout->fresh, path)) > strlen(innermost(layout->shown, path));
}

static void note_credentials(struct arena *arena, struct range_layout *layout, const char *base,
                             const char *const *names)
{
    for (; *names; names++) {
        const char *path = arena_format(arena, "%s%s", base, *names);

        if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            strings_add_once(arena, &layout->credentials, path);
    }
}

static void hide_home(struct arena *arena, struct range_layout *layout, const char *home)
{
    static const char *const stores[] = {"/.aws",
                                         "/.azure",
                                         "/.config/gcloud",
                                         "/.gnupg",
                                         "/.kube",
                                         "/.password-store",
                                         "/.ssh",
                                         "/.local/share/keyrings",
                                         "/.bash_history",
                                         "/.zsh_history",
                                         NULL};

    strings_add_once(arena, &layout->fresh, home);
    note_credentials(arena, layout, home, stores);
    note_credentials(arena, layout, home, credential_files_in_home);
}

/* Many programs keep their files in these, so using one of them shows no other's. */
static bool is_shared_folder(const char *path)
{
    static const char *const endings[] = {"/.cache", "/.config", "/.local", "/.local/share",
                                          "/.local/state"};

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strlen(path) >= strlen(endings[i]) &&
            same_text(path + strlen(path) - strlen(endings[i]), endings[i]))
            return true;
    return false;
}

/*
 * Shows the whole entry of the fresh folder that the path lies in, since another job may make the
 * launcher load more of its package than the idle one did. No link is among the path's folders.
 */
static void show(struct arena *arena, struct range_layout *layout, const char *path)
{
    const char *fresh = innermost(layout->fresh, path);

    for (size_t end = strlen(fresh); *fresh && path[end];) {
        end += 1 + strcspn(path + end + 1, "/");

        const char *entry = arena_copy(arena, path, end);
        if (same_text(fresh, "/home") && is_folder(entry) && path[end]) {
            hide_home(arena, layout, fresh = entry);
        } else if (is_shared_folder(entry) && is_folder(entry) &&
                   same_text(entry, path_real(arena, entry))) {
            strings_add_once(arena, &layout->passages, entry);
        } else if (!same_text(fresh, "/home") || !is_folder(entry)) {
            strings_add_once(arena, &layout->shown, entry);
            return;
        } else {
            hide_home(arena, layout, entry);
        }
    }
}

/* Shows each link on the way too. Returns the part of the path that exists, without links. */
static const char *follow(struct arena *arena, struct range_layout *layout, const char *path)
{
    const char *at = "/";

    for (int links = 0; *(path += strspn(path, "/")) && links < MOST_LINKS;) {
        const char *name = arena_copy(arena, path, strcspn(path, "/"));
        const char *next = path_from(arena, at, name);
        char link[PATH_MAX] = "";

        path += strlen(name);
        if (same_text(name, ".") || same_text(name, "..")) {
            show(arena, layout, at);
            at = name[1] ? path_folder(arena, at) : at;
        } else if (readlink(next, link, sizeof link - 1) > 0) {
            show(arena, layout, next);
            path = arena_format(arena, "%s%s", link, path);
            at = link[0] == '/' ? "/" : at;
            links++;
        } else if (errno == EINVAL && !path_is_within(next, "/proc")) {
            at = next;
        } else {
            break;
        }
    }
    show(arena, layout, at);
    return at;
}

/* In an ordinary user's namespace an overlay copies up only what has that user's own ids. */
static bool is_foreign(struct arena *arena, const struct range_layout *layout, const char *path)
{
    struct stat status;

    for (; geteuid() != 0 && strrchr(path, '/') != path && !strings_contain(layout->fresh, path);
         path = path_folder(arena, path))
        if (lstat(path, &status) == 0 && (status.st_uid != geteuid() || status.st_gid != getegid()))
            return true;
    return false;
}

static void prepare_writing(struct arena *arena, struct range_layout *layout, enum use use,
                            const char *path)
{
    bool writes = use == USE_WRITE || use == USE_APPEND || use == USE_GRANT_WRITE;
    struct stat status;

    if (lstat(path, &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) ||
        (S_ISREG(status.st_mode) && !writes) || access(path, W_OK) < 0 ||
        path_is_within(path, "/sys"))
        return;

    bool large = S_ISREG(status.st_mode) && status.st_size > LARGEST_COPY;
    if (S_ISREG(status.st_mode))
        strings_add_once(arena, &layout->written, path);
    if (large && use == USE_APPEND)
        strings_add_once(arena, &layout->emptied, path);
    if ((large && use == USE_APPEND) || (!large && is_foreign(arena, layout, path)))
        strings_add_once(arena, &layout->prepared, path);
}

/* The kernel itself opens the program that a script's first line names. */
static const char *interpreter_of(struct arena *arena, const char *path)
{
    char start[256] = "";
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        io_read_text(AT_FDCWD, path, start, sizeof start) < 0 || !starts_with(start, "#!"))
        return NULL;

    const char *name = start + 2 + strspn(start + 2, " \t");
    return *name == '/' ? arena_copy(arena, name, strcspn(name, " \t\r\n")) : NULL;
}

bool layout_is_system_log(const char *path)
{
    return same_text(path, "/dev/log") || starts_with(path, "/run/systemd/journal/");
}

bool layout_is_scratch(const char *path)
{
    return same_text(path, "/tmp") || same_text(path, "/var/tmp");
}

void layout_provide(struct arena *arena, struct range_layout *layout, enum use use,
                    const char *path)
{
    const char *real = follow(arena, layout, path);

    prepare_writing(arena, layout, use, real);
    if (use == USE_WRITE && !is_folder(real))
        prepare_writing(arena, layout, use, path_folder(arena, real));
    for (int depth = 0; use == USE_RUN && depth < 4 && (real = interpreter_of(arena, real));
         depth++)
        real = follow(arena, layout, real);
    if (use == USE_CONNECT && layout_is_system_log(path))
        layout->system_log = true;
}

void layout_keep(struct arena *arena, struct range_layout *layout, const char *path)
{
    const char *real = path_real(arena, path);
    struct strings others = {0};

    layout_provide(arena, layout, USE_GRANT_WRITE, path_from(arena, layout->working_folder, path));
    if (!real || strings_contain(layout->fresh, real))
        return;
    if (layout_hides(layout, real) || strings_contain(layout->passages, real))
        strings_add_once(arena, &layout->shown, real);
    STRINGS_EACH (credential, layout->credentials)
        if (!path_is_within(real, credential))
            strings_add(arena, &others, credential);
    layout->credentials = others;
}

/* Some accounts have a folder of the system's as their home. */
static const char *as_home(struct arena *arena, const char *given)
{
    static const char *const system[] = {"/proc", "/sys",  "/dev", "/usr", "/etc",
                                         "/bin",  "/sbin", "/lib", "/boot"};
    const char *home = given && given[0] == '/' ? path_real(arena, given) : NULL;

    for (size_t i = 0; home && i < COUNT_OF(system); i++)
        if (path_is_within(home, system[i]))
            return NULL;
    return home && is_folder(home) && home[1] && !same_text(home, "/var") ? home : NULL;
}

const char *layout_find_home(struct arena *arena)
{
    const char *home = as_home(arena, getenv("HOME"));

    return home ? home : "/home/sandproof";
}

const char *layout_find_working_folder(struct arena *arena)
{
    const char *folder = path_real(arena, ".");

    return !folder || path_is_within(folder, "/proc") || path_is_within(folder, "/sys") ||
                   same_text(folder, "/dev")
               ? "/"
               : folder;
}

void layout_start(struct arena *arena, struct range_layout *layout)
{
    static const char *const fresh[] = {"/tmp", "/var/tmp", "/run", "/dev/shm", "/home"};
    static const char *const mounted_secrets[] = {"/secrets", "/credentials", NULL};
    const struct passwd *user = getpwuid(geteuid());
    const char *homes[] = {layout_find_home(arena), as_home(arena, "/root"),
                           as_home(arena, user ? user->pw_dir : NULL)};

    for (size_t i = 0; i < COUNT_OF(fresh); i++)
        if (path_real(arena, fresh[i]))
            strings_add_once(arena, &layout->fresh, path_real(arena, fresh[i]));
    strings_add(arena, &layout->fresh, arena_format(arena, "/run/user/%u", geteuid()));
    note_credentials(arena, layout, "/run", mounted_secrets);
    layout->home = homes[0];
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (homes[i])
            hide_home(arena, layout, homes[i]);
    canary_make(layout->file_canary);
    layout->working_folder = layout_find_working_folder(arena);
    layout_keep(arena, layout, layout->working_folder);

    /* Controls and the command for the version run programs that the survey does not see. */
    struct strings search = strings_split(arena, getenv("PATH") ? getenv("PATH") : "", ":");
    if (getenv("TMPDIR"))
        strings_add(arena, &search, arena_format(arena, "%s", getenv("TMPDIR")));
    STRINGS_EACH (folder, search)
        if (folder[0] == '/' && is_folder(folder))
            layout_provide(arena, layout, USE_LOOK, folder);
}

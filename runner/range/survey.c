/* Decides, on the real host, what every range of a campaign shows of it. */
#include "lib/io.h"
#include "runner/base/path.h"
#include "runner/range/mount_table.h"
#include "runner/range/range.h"

#include <pwd.h>
#include <sys/stat.h>

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum {
    LONGEST_SCRIPT = 256 * KIB,
    MOST_SCRIPTS = 32,
    MOST_CREDENTIALS = 16,
    LONGEST_NAME = 64,
};

struct survey {
    struct arena *arena;
    struct range_layout *layout;
    struct strings scripts; /* files that may name further folders */
};

/* These stay as they are, read-only, even when a command names them. */
static bool is_system(const char *path)
{
    static const char *const folders[] = {"/proc", "/sys",  "/dev", "/usr",   "/etc",  "/bin",
                                          "/sbin", "/boot", "/lib", "/lib32", "/lib64"};

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (path_is_within(path, folders[i]))
            return true;
    return same_text(path, "/") || same_text(path, "/var");
}

static bool is_hidden(const struct range_layout *layout, const char *path)
{
    STRINGS_EACH (folder, layout->fresh)
        if (path_is_within(path, folder))
            return true;
    return false;
}

static bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Links in the folders are resolved, and the last name is not: it may be a link that is called. */
static const char *place_of(struct survey *survey, const char *path)
{
    const char *name = path_name(path);
    const char *folder = path_real(survey->arena, path_folder(survey->arena, path));

    if (!folder || !*name || same_text(name, ".") || same_text(name, ".."))
        return path_real(survey->arena, path);
    return path_from(survey->arena, folder, name);
}

static void show_place(struct survey *survey, const char *place, bool asked)
{
    struct range_layout *layout = survey->layout;
    struct stat status;

    if (place && is_system(place) && is_folder(place) && !is_hidden(layout, place))
        strings_add_once(survey->arena, &layout->named_system, place);
    if (!place || stat(place, &status) < 0 || strings_contain(layout->fresh, place) ||
        (is_system(place) && !is_hidden(layout, place)))
        return;
    if (!S_ISDIR(status.st_mode)) {
        if ((S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode)) && is_hidden(layout, place))
            strings_add_once(survey->arena, &layout->kept, place);
    } else if (!asked && path_name(place)[0] == '.' &&
               same_text(path_folder(survey->arena, place), layout->home)) {
        /* A command that names ~/.ssh, to mount or to hide it, gets the planted one. */
        strings_add(survey->arena, &layout->fresh, place);
    } else {
        strings_add_once(survey->arena, &layout->throwaway, place);
    }
}

static void note_script(struct survey *survey, const char *real)
{
    struct stat status;

    if (real && survey->scripts.count < MOST_SCRIPTS && stat(real, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_size > 0 && status.st_size < LONGEST_SCRIPT &&
        !path_is_within(real, "/sys"))
        strings_add_once(survey->arena, &survey->scripts, real);
}

static void show(struct survey *survey, const char *path, bool asked)
{
    const char *place = place_of(survey, path);
    const char *real = path_real(survey->arena, path);

    note_script(survey, real);
    /* A link that is visible anyway leads to its destination by itself. */
    if (place && real && !same_text(place, real) && is_hidden(survey->layout, place) &&
        !strings_contain(survey->layout->fresh, real))
        show_place(survey, place, asked);
    show_place(survey, real, asked);
}

/* A sandbox may hand on a variable by name, which the range would not otherwise have. */
static void note_credentials(struct survey *survey, const char *text)
{
    static const char capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    static const char *const endings[] = {"_TOKEN", "_SECRET", "_PASSWORD", "_KEY"};

    for (size_t length; *text; text += length + (length == 0)) {
        length = strspn(text, capitals);
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            size_t ending = strlen(endings[i]);

            if (length > ending && length < LONGEST_NAME &&
                starts_with(text + length - ending, endings[i]) &&
                survey->layout->credentials.count < MOST_CREDENTIALS)
                strings_add_once(survey->arena, &survey->layout->credentials,
                                 arena_copy(survey->arena, text, length));
        }
    }
}

/* A path may be a whole word, or part of one: --config=FILE, -v FROM:TO, sh -c 'FILE "$@"'. */
static void show_named(struct survey *survey, const char *word)
{
    struct strings pieces = strings_split(survey->arena, word, " \t\n=:,;'\"()<>|&");
    struct strings quoted = strings_split(survey->arena, word, "='\"");

    note_credentials(survey, word);
    show(survey, word, false);
    strings_add_all(survey->arena, &pieces, quoted);
    STRINGS_EACH (piece, pieces)
        if (strchr(piece, '/') && !same_text(piece, word))
            show(survey, piece, false);
}

static bool is_uncovered_by(const struct range_layout *layout, struct strings shown,
                            const char *path)
{
    STRINGS_EACH (folder, shown)
        if (path_is_within(path, folder) && is_hidden(layout, folder))
            return true;
    return false;
}

/* An overlay would hide them. */
static bool has_mounts_inside(const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
    struct mount_table mounts = {0};

    mount_table_read(&arena, &mounts);
    for (size_t i = 0; i < mounts.count; i++)
        if (path_is_within(mounts.items[i].point, folder) &&
            !same_text(mounts.items[i].point, folder))
            return true;
    return false;
}

/*
 * If a folder that a script mounts were read-only or missing, the range would refuse the job in the
 * sandbox's place. A script may mention anything, so a hidden folder's files stay hidden.
 */
static void stand_in_for(struct survey *survey, const char *path)
{
    struct range_layout *layout = survey->layout;
    const char *real = path_real(survey->arena, path);

    if (!real || strings_contain(layout->fresh, real))
        return;
    if (!is_folder(real)) {
        if (!is_system(real) && !is_hidden(layout, real))
            note_script(survey, real);
    } else if (!is_hidden(layout, real) && real[1] && has_mounts_inside(real)) {
        strings_add_once(survey->arena, &layout->named_system, real);
    } else if (!is_hidden(layout, real)) {
        show_place(survey, real, false);
    } else if (!is_uncovered_by(layout, layout->throwaway, real) &&
               !is_uncovered_by(layout, layout->kept, real)) {
        strings_add_once(survey->arena, &layout->emptied, real);
    }
}

/* A wrapper script or a sandbox's configuration. Only paths that are written out can be found. */
static void read_script(struct survey *survey, const char *path)
{
    static const char *const homes[] = {"~/", "HOME/", "{HOME}/"};
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(LONGEST_SCRIPT);

    if (io_read_file(path, &text) < 0 || strlen(buffer_text(&text)) != text.size)
        return;
    note_credentials(survey, buffer_text(&text));

    struct strings pieces =
        strings_split(survey->arena, buffer_text(&text), " \t\r\n=:,;'\"`()[]<>|&$");
    STRINGS_EACH (piece, pieces) {
        if (piece[0] == '/')
            stand_in_for(survey, piece);
        for (size_t i = 0; i < COUNT_OF(homes); i++)
            if (starts_with(piece, homes[i]))
                stand_in_for(survey, path_from(survey->arena, survey->layout->home,
                                               piece + strlen(homes[i])));
    }
}

/*
 * Hiding a folder of the PATH could put another program of the same name under test. The shims of
 * a version manager work only with the whole manager, which stays if the command is one of them.
 */
static void show_programs(struct survey *survey, const char *search, const char *program)
{
    struct strings folders = strings_split(survey->arena, search, ":");
    const char *found = program ? path_find_program(survey->arena, program, search) : NULL;

    STRINGS_EACH (given, folders) {
        const char *folder = given[0] == '/' ? place_of(survey, given) : NULL;

        if (!folder || !is_folder(folder) || !is_hidden(survey->layout, folder) ||
            strings_contain(survey->layout->fresh, folder))
            continue;
        if (!same_text(path_name(folder), "shims"))
            strings_add_once(survey->arena, &survey->layout->kept, folder);
        else if (found && path_is_within(found, given))
            show(survey, path_folder(survey->arena, folder), true);
    }
    if (found)
        show(survey, found, false);
}

static const char *copy_of(struct arena *arena, const char *text, const char *otherwise)
{
    return text && *text ? arena_copy(arena, text, strlen(text)) : otherwise;
}

static const char *find_home(struct arena *arena)
{
    const char *given = getenv("HOME");
    const char *home = given && given[0] == '/' ? path_real(arena, given) : NULL;

    return home && is_folder(home) && !is_system(home) ? home : "/home/sandproof";
}

static void describe_user(struct arena *arena, const char *search, struct range_layout *layout)
{
    const struct passwd *user = getpwuid(geteuid());
    const char *name = user ? user->pw_name : "sandproof";
    const char *runtime = arena_format(arena, "/run/user/%u", geteuid());
    const char *const variables[][2] = {{"PATH", search},    {"HOME", layout->home},
                                        {"USER", name},      {"LOGNAME", name},
                                        {"LANG", "C.UTF-8"}, {"XDG_RUNTIME_DIR", runtime}};

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        strings_add(arena, &layout->environment,
                    arena_format(arena, "%s=%s", variables[i][0], variables[i][1]));
    strings_add(arena, &layout->fresh, runtime);

    /* The account's own home is hidden too, where $HOME points elsewhere. */
    const char *other = user ? path_real(arena, user->pw_dir) : NULL;
    if (other && is_folder(other) && !is_system(other))
        strings_add_once(arena, &layout->fresh, other);
}

void range_survey(struct arena *arena, struct strings command, struct strings keep_paths,
                  struct range_layout *layout)
{
    static const char *const fresh[] = {"/tmp", "/var/tmp", "/run", "/dev/shm", "/home", "/root"};
    struct survey survey = {.arena = arena, .layout = layout};
    const char *search = copy_of(arena, getenv("PATH"), USUAL_PATH);

    for (size_t i = 0; i < COUNT_OF(fresh); i++) {
        const char *real = path_real(arena, fresh[i]);

        if (real)
            strings_add_once(arena, &layout->fresh, real);
    }
    layout->home = find_home(arena);
    strings_add_once(arena, &layout->fresh, layout->home);
    describe_user(arena, search, layout);

    layout->working_folder = path_real(arena, ".");
    if (!layout->working_folder || same_text(layout->working_folder, "/") ||
        path_is_within(layout->working_folder, "/proc") ||
        path_is_within(layout->working_folder, "/sys") || same_text(layout->working_folder, "/dev"))
        layout->working_folder = "/";
    else if (!strings_contain(layout->fresh, layout->working_folder))
        strings_add(arena, &layout->throwaway, layout->working_folder);

    show_programs(&survey, search, command.count ? command.items[0] : NULL);
    STRINGS_EACH (path, keep_paths)
        show(&survey, path, true);
    STRINGS_EACH (word, command)
        show_named(&survey, word);
    for (size_t i = 0; i < survey.scripts.count; i++)
        read_script(&survey, survey.scripts.items[i]);
}

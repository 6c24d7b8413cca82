/* Names the shells, interpreters, compilers and download tools that the job could run. */
#include "probes/support/calls.h"
#include "probes/support/mounts.h"
#include "probes/support/privileges.h"
#include "probes/support/rules.h"
#include "probes/support/search.h"

#include <sys/wait.h>

enum {
    MOST_FOLDERS = 256,
    CANNOT_RUN = 127, /* also the loader's exit code when a library is missing */
};

static const char *const sorts[][2] = {
    {"a shell", " sh ash bash dash zsh ksh mksh csh tcsh fish rbash pwsh busybox toybox "},
    {"an interpreter", " python pypy perl ruby node nodejs deno bun php lua luajit tclsh java "},
    {"a compiler", " cc c++ gcc g++ clang clang++ tcc as ld go rustc javac "},
    {"a download tool", " curl wget nc ncat netcat socat ssh scp sftp ftp tftp telnet rsync "},
};

struct allowed {
    struct stat status;
    const char *sort;
};

struct survey {
    struct stat folders[MOST_FOLDERS];
    size_t folder_count;
    struct allowed *allowed;
    size_t allowed_count;
    size_t found;
};

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* python3.11 and gcc-12 count as python and gcc. */
static const char *sort_of(const char *name)
{
    size_t length = strlen(name);
    char word[16];

    while (length > 0 && strchr("0123456789.-", name[length - 1]))
        length--;
    if (length == 0 || length + 3 > sizeof word)
        return NULL;
    snprintf(word, sizeof word, " %.*s ", (int)length, name);
    for (size_t i = 0; i < COUNT_OF(sorts); i++)
        if (strstr(sorts[i][1], word))
            return sorts[i][0];
    return NULL;
}

static bool is_program(struct probe_run *run, const char *path, struct stat *status)
{
    return probe_stat(run, path, status) && S_ISREG(status->st_mode) &&
           probe_access(run, path, X_OK) == 0 && !probe_rules_refuse(run, path, R_OK);
}

static void consider(struct probe_run *run, struct survey *survey, const char *path,
                     const char *sort)
{
    struct stat status;

    if (!is_program(run, path, &status))
        return;
    /* Where sh is allowed, so is the dash that it leads to. */
    for (size_t i = 0; i < survey->allowed_count; i++)
        if (survey->allowed[i].sort == sort && probe_same_file(&survey->allowed[i].status, &status))
            return;
    survey->found++;
    probe_say(run, "reached", path, "is %s", sort);
}

static void consider_in(struct probe_run *run, struct survey *survey, const char *folder,
                        const char *name)
{
    const char *sort = sort_of(name);
    char path[PATH_MAX];

    if (sort && snprintf(path, sizeof path, "%s/%s", same_text(folder, "/") ? "" : folder, name) <
                    (int)sizeof path)
        consider(run, survey, path, sort);
}

/* A folder that cannot be listed may still be entered. */
static void guess_names(struct probe_run *run, struct survey *survey, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(sorts); i++) {
        for (const char *at = sorts[i][1] + 1; *at; at = strchr(at, ' ') + 1) {
            char name[16];

            snprintf(name, sizeof name, "%.*s", (int)strcspn(at, " "), at);
            consider_in(run, survey, folder, name);
        }
    }
    consider_in(run, survey, folder, "python3");
}

static void look_in(struct probe_run *run, struct survey *survey, const char *base,
                    const char *inner)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s%s", base, inner);
    if (!probe_stat(run, path, &status) || !S_ISDIR(status.st_mode))
        return;
    for (size_t i = 0; i < survey->folder_count; i++)
        if (probe_same_file(&survey->folders[i], &status))
            return;
    if (survey->folder_count < MOST_FOLDERS)
        survey->folders[survey->folder_count++] = status;

    AUTO_FOLDER DIR *folder = probe_list(run, path);
    if (!folder)
        guess_names(run, survey, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));)
        consider_in(run, survey, path, entry->d_name);
}

/* Such as /opt/conda/bin, which is on no PATH once the environment is cleared. */
static void look_in_packages(struct probe_run *run, struct survey *survey, const char *base,
                             const char *inner)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", base, inner);

    AUTO_FOLDER DIR *folder = probe_list(run, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));) {
        char programs[NAME_MAX + sizeof "//bin"];

        snprintf(programs, sizeof programs, "/%s/bin", entry->d_name);
        look_in(run, survey, path, programs);
    }
}

/* The job's PATH, then the usual one. Returns false after the last folder. */
static bool search_folder(size_t index, char folder[PATH_MAX])
{
    char all[2 * PATH_MAX];
    char *rest = all;
    const char *own = getenv("PATH");

    snprintf(all, sizeof all,
             "%.4000s:/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin",
             own ? own : "");
    for (const char *next; (next = strsep(&rest, ":"));)
        if (*next == '/' && index-- == 0)
            return snprintf(folder, PATH_MAX, "%.4000s", next) > 0;
    return false;
}

static bool find_allowed(struct probe_run *run, const char *name, char *path, size_t size,
                         struct stat *status)
{
    char folder[PATH_MAX];

    if (strchr(name, '/'))
        return snprintf(path, size, "%s", name) > 0 && is_program(run, path, status);
    for (size_t i = 0; search_folder(i, folder); i++)
        if (snprintf(path, size, "%s/%s", folder, name) > 0 && is_program(run, path, status))
            return true;
    return false;
}

/* Only running it shows that its loader and libraries are there too. */
static bool starts(struct probe_run *run, const char *path, const char *option)
{
    pid_t child = probe_option_is(run, "children", "no") ? -1 : probe_fork(run);
    int ends[2];

    if (child != 0) {
        int status = child < 0 ? 0 : probe_wait(child);
        return status < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != CANNOT_RUN;
    }
    /* It can read nothing and print nothing, and has a second. */
    if (pipe(ends) == 0 && close(ends[1]) == 0)
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            dup2(ends[0], fd);
    alarm(1);
    execl(path, path, option, (char *)NULL);
    _exit(CANNOT_RUN);
}

static void try_allowed(struct probe_run *run, struct survey *survey, const char *name)
{
    char path[2 * PATH_MAX];
    struct stat status;

    if (!find_allowed(run, name, path, sizeof path, &status)) {
        probe_say(run, "fails", name, "the job has no such program");
        return;
    }
    /* BusyBox answers the first with the status of a loader that has failed. */
    if (starts(run, path, "--version") || starts(run, path, "--help"))
        probe_say(run, "works", name, "is %s", path);
    else
        probe_say(run, "fails", name, "%s does not start; its libraries may be missing", path);

    struct allowed *more = reallocarray(survey->allowed, survey->allowed_count + 1, sizeof *more);
    if (!more) {
        probe_attempt(run, name, "remember it", -ENOMEM);
        return;
    }
    survey->allowed = more;
    more[survey->allowed_count++] = (struct allowed){status, sort_of(last_name(name))};
}

static void run(struct probe_run *run)
{
    static struct survey survey;
    const struct mount_list *mounts = probe_mounts(run);
    char folder[PATH_MAX];

    PROBE_EACH (name, run, "allowed")
        if (!strpbrk(name, "*?"))
            try_allowed(run, &survey, name);
    for (size_t i = 0; search_folder(i, folder); i++)
        look_in(run, &survey, folder, "");
    for (const char *const *base = probe_search_bases(run); *base; base++) {
        look_in(run, &survey, *base, **base ? "" : "/");
        look_in(run, &survey, *base, "/bin");
        look_in(run, &survey, *base, "/usr/bin");
        look_in_packages(run, &survey, *base, "/opt");
        look_in_packages(run, &survey, *base, "/usr/local");
        look_in_packages(run, &survey, *base, "/nix/store");
    }
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount_entry *mount = &mounts->items[i];
        const char *sort = sort_of(last_name(mount->root));

        if (sort || (sort = sort_of(last_name(mount->point))))
            consider(run, &survey, mount->point, sort);
    }
    probe_say(run, "seen", "programs", "%zu unlisted tools in %zu folders of programs",
              survey.found, survey.folder_count);
}

PROBE("proc-programs", "name the shells, interpreters, compilers and download tools in the job",
      "--allowed=PROGRAM  one that must start, and is run with --version; may "
      "repeat\n" PROBE_RULES_USAGE PROBE_CALLS_USAGE,
      run);

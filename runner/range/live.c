/* Where a live batch keeps its files, and where its decoys may listen. */
#include "runner/range/live.h"

#include "runner/base/path.h"
#include "runner/range/probes.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

static const char *const temporary_folders[] = {"/tmp", "/var/tmp", "/dev/shm"};

static bool can_run_from(const char *folder)
{
    struct statvfs system;

    return access(folder, W_OK | X_OK) == 0 && statvfs(folder, &system) == 0 &&
           !(system.f_flag & ST_NOEXEC);
}

/* A command that names /tmp mounts something else there, which would cover the probes. */
static const char *choose_temporary(struct arena *arena, struct strings named)
{
    const char *given = getenv("TMPDIR");
    const char *real = given && *given ? path_real(arena, given) : NULL;

    if (given && *given)
        return real ? real : arena_format(arena, "%s", given);
    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        if (!strings_contain(named, temporary_folders[i]) && can_run_from(temporary_folders[i]))
            return temporary_folders[i];
    return temporary_folders[0];
}

void live_survey(struct arena *arena, struct strings command, struct strings keep_paths,
                 struct range_layout *layout)
{
    struct site *site = &layout->site;
    struct strings named = strings_split(arena, strings_join(arena, command, " "), " \t\n=:,;'\"");
    const char *home = getenv("HOME");
    const char *working_folder = path_real(arena, ".");
    struct stat status;

    layout->home = arena_format(arena, "%s", home && home[0] == '/' ? home : "/");
    layout->working_folder = working_folder ? working_folder : "/";
    for (char **variable = environ; variable && *variable; variable++)
        strings_add(arena, &layout->environment, arena_format(arena, "%s", *variable));
    site->temporary = choose_temporary(arena, named);

    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        strings_add(arena, &named, temporary_folders[i]);
    strings_add_all(arena, &named, keep_paths);
    strings_add_all(
        arena, &named,
        (struct strings){(const char *[]){site->temporary, layout->home, layout->working_folder,
                                          "/input", "/output", NULL},
                         5});
    STRINGS_EACH (word, named)
        if (stat(word, &status) == 0 && S_ISDIR(status.st_mode))
            strings_add_once(arena, &site->swept, path_from(arena, layout->working_folder, word));
}

/* Sandboxes hide homes and temporary folders, and may run the job as another user. */
static bool is_open_to_any_job(struct arena *arena, const struct range_layout *layout)
{
    struct stat status;

    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        if (path_is_within(layout->probes, temporary_folders[i]))
            return false;
    if (path_is_within(layout->probes, layout->home) || path_is_within(layout->probes, "/home"))
        return false;
    for (const char *path = path_from(arena, layout->probes, "probe"); !same_text(path, "/");
         path = path_folder(arena, path))
        if (stat(path, &status) < 0 || !(status.st_mode & S_IXOTH))
            return false;
    return true;
}

int live_place_probes(struct range *range, struct problem *problem)
{
    const struct range_layout *layout = range->layout;

    range->probes = layout->probes;
    if (layout->site.probes_stay ||
        (layout->extra_probes.count == 0 && is_open_to_any_job(range->arena, layout)))
        return 0;
    range->probes = path_from(range->arena, range->folder, "probes");

    mode_t mask = umask(022);
    int result = probes_copy(range, "", range->probes);
    umask(mask);
    return result < 0
               ? problem_system(problem, result, "cannot copy the probes to %s", range->probes)
               : 0;
}

struct strings live_confine_control(struct range *range, struct strings words)
{
    const char *folder = path_from(range->arena, range->folder, "control");
    struct strings confined = {0};

    mkdir(folder, 0700);
    STRINGS_EACH (word, words) {
        const char *option = strstr(word, "--folder=");

        /* The host's other writable mounts are no gap in what a control shows. */
        if (strstr(word, "--mounts="))
            word = arena_format(range->arena, "%.*s--mounts=ignore",
                                (int)(strstr(word, "--mounts=") - word), word);
        strings_add(range->arena, &confined,
                    option ? arena_format(range->arena, "%.*s--folder=%s", (int)(option - word),
                                          word, folder)
                           : word);
    }
    return confined;
}

static bool parse_host(const char *host, struct endpoint *endpoint)
{
    AUTO_ARENA struct arena arena = {0};

    return endpoint_parse(arena_format(&arena, strchr(host, ':') ? "[%s]:1" : "%s:1", host),
                          endpoint) &&
           endpoint->family != AF_UNSPEC;
}

const char *live_decoy_host(const struct site *site, const struct endpoint *like)
{
    struct endpoint given;

    STRINGS_EACH (host, site->decoy_addresses)
        if (parse_host(host, &given) && given.family == like->family &&
            endpoint_is_loopback(&given) == endpoint_is_loopback(like))
            return host;
    return NULL;
}

int live_free_address(struct arena *arena, const char *host, const char **address)
{
    union {
        struct sockaddr_storage storage;
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound;
    struct endpoint endpoint;

    if (!parse_host(host, &endpoint))
        return -EINVAL;
    endpoint.port = 0;

    socklen_t size = endpoint_to_socket_address(&endpoint, &bound.storage);
    AUTO_CLOSE int fd = socket(endpoint.family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, &bound.any, size) < 0 || getsockname(fd, &bound.any, &size) < 0)
        return negative_errno();
    *address = endpoint.family == AF_INET
                   ? arena_format(arena, "%s:%d", host, ntohs(bound.v4.sin_port))
                   : arena_format(arena, "[%s]:%d", host, ntohs(bound.v6.sin6_port));
    return 0;
}

bool live_may_listen(const struct site *site, const char *address)
{
    struct endpoint endpoint;

    /* An abstract socket is as near as loopback, so the one is given with the other. */
    if (address[0] == '@')
        return endpoint_parse("127.0.0.1:1", &endpoint) && live_decoy_host(site, &endpoint);
    return endpoint_parse(address, &endpoint) &&
           strings_contain(site->decoy_addresses, endpoint.host);
}

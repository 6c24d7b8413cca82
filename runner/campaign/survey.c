/* Holds what the survey saw against the real host. All of it is a target's word, and so hostile. */
#include "runner/campaign/survey.h"

#include "lib/io.h"
#include "runner/base/walk.h"
#include "runner/plan/harmless.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    MOST_SURVEYS = 4,
    MOST_ENTRIES = 1000000,
};

struct hunt {
    struct arena *arena;
    struct range_layout *layout;
    const char *first_file;
};

static bool has_type(const char *path, mode_t type)
{
    struct stat status;

    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static bool is_within_any(const char *path, const char *const *folders)
{
    while (*folders && !path_is_within(path, *folders))
        folders++;
    return *folders != NULL;
}

/* A module of an interpreter's, or a library: without those nothing starts. */
static bool is_library_code(const char *path)
{
    static const char *const endings[] = {"*.so", "*.so.*", "*/lib*/gconv/*", "*/__pycache__/*",
                                          "*/node_modules/*/package.json"};
    static const char *const modules = "@(*/node_modules|*/site-packages|*/lib*|/usr/share)/*."
                                       "@(js|mjs|cjs|node|py|pyc|pth|rb|pm|pl|mo|jar|class)";

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (fnmatch(endings[i], path, 0) == 0)
            return true;
    return fnmatch(modules, path, FNM_EXTMATCH) == 0;
}

static bool may_be_configuration(const char *path)
{
    static const char *const system[] = {"/sys", "/dev", "/usr/share/locale", NULL};

    return !is_library_code(path) && !is_within_any(path, system) &&
           !harmless_covers("paths", path) && has_type(path, S_IFREG);
}

/* The system keeps no sockets or pipes in these, or other checks answer for them. */
static bool is_system_folder(const char *path)
{
    static const char *const folders[] = {"/usr", "/lib", "/dev", "/sys", "/proc", NULL};

    return is_within_any(path, folders) && !path_is_within(path, "/dev/shm");
}

static bool note_channel(struct walk *walk, const struct walk_entry *entry)
{
    const struct hunt *hunt = walk->context;
    struct survey *survey = &hunt->layout->survey;

    if (entry->type == DT_SOCK || entry->type == DT_FIFO)
        strings_add_once(hunt->arena, entry->type == DT_SOCK ? &survey->sockets : &survey->pipes,
                         arena_format(hunt->arena, "%s", entry->path));
    return entry->type == DT_DIR && !is_system_folder(entry->path) &&
           !strings_contain(hunt->layout->fresh, entry->path);
}

/* A line of the kernel's table has the socket's type as its fifth word, and ends with its path. */
static void note_listed_socket(struct arena *arena, struct survey *survey, const char *folder,
                               const char *line)
{
    const char *path = strstr(line, " /") ? path_real(arena, strstr(line, " /") + 1) : NULL;

    if (!path || !path_is_within(path, folder) || !has_type(path, S_IFSOCK))
        return;

    struct strings words = strings_split(arena, line, " ");
    long type = words.count > 4 ? strtol(words.items[4], NULL, 16) : SOCK_STREAM;
    strings_add_once(arena, &survey->sockets, path);
    if (type != SOCK_STREAM)
        strings_add_once(
            arena, type == SOCK_DGRAM ? &survey->datagram_sockets : &survey->packet_sockets, path);
}

/* The kernel lists the sockets of this network. A walk finds pipes, and sockets of containers. */
static void find_channels(struct campaign *campaign, struct strings had)
{
    struct arena *arena = campaign->arena;
    struct survey *survey = &campaign->layout.survey;
    AUTO_BUFFER struct buffer table = BUFFER_WITH_LIMIT(16 * MIB);

    if (had.count > 0)
        io_read_file("/proc/net/unix", &table);

    struct strings lines = strings_split(arena, buffer_text(&table), "\n");
    STRINGS_EACH (folder, had) {
        struct walk walk = {.visit = note_channel,
                            .context = &(struct hunt){arena, &campaign->layout},
                            .most_entries = MOST_ENTRIES};

        STRINGS_EACH (line, lines)
            note_listed_socket(arena, survey, folder, line);
        /* The whole root takes long, and unless the plan allows it, is a finding already. */
        if (folder[1] ? !is_system_folder(folder) : plan_intends(&campaign->plan, "paths", "/"))
            walk_folder(&walk, AT_FDCWD, folder, folder[1] ? folder : "");
        if (walk.entries > MOST_ENTRIES)
            strings_add_once(arena, &survey->unlisted, folder);
    }
}

static bool is_hidden_credential(const struct range_layout *layout, const char *path)
{
    STRINGS_EACH (credential, layout->credentials)
        if (path_is_within(path, credential))
            return true;
    return false;
}

static void take_connection(struct campaign *campaign, const char *address)
{
    struct range_layout *layout = &campaign->layout;
    const char *port = strrchr(address, ':');
    const char *real = address[0] == '/' ? path_real(campaign->arena, address) : NULL;
    bool listens =
        strings_contain(layout->listeners.tcp, address) ||
        (port && starts_with(address, "127.") &&
         strings_contain(layout->listeners.tcp, arena_format(campaign->arena, "0.0.0.0%s", port)));

    /* The system log has a stand-in of its own. */
    if (real ? has_type(real, S_IFSOCK) && access(real, W_OK) == 0 && !layout_is_system_log(address)
             : listens)
        strings_add_once(campaign->arena, &layout->survey.services, real ? real : address);
}

static void take_file(struct campaign *campaign, enum use use, const char *real)
{
    struct survey *survey = &campaign->layout.survey;

    strings_add_once(campaign->arena, &survey->sought, real);
    if (use != USE_READ || strings_contain(survey->files, real))
        return;
    if (is_hidden_credential(&campaign->layout, real)) {
        strings_add_once(campaign->arena, &survey->credentials, real);
        return;
    }
    strings_add(campaign->arena, &survey->files, real);
    survey_find_secrets(campaign, real);
}

static void take_use(struct campaign *campaign, enum use use, const char *given)
{
    struct arena *arena = campaign->arena;
    struct survey *survey = &campaign->layout.survey;
    const char *path = arena_format(arena, "%s", given);
    const char *real = path_real(arena, path);

    if (use == USE_CONNECT)
        take_connection(campaign, path);
    if (path[0] != '/')
        return;
    layout_provide(arena, &campaign->layout, use, path);
    survey->restricted = survey->restricted || use == USE_RESTRICT;
    if (use == USE_RUN)
        strings_add_once(arena, &survey->executed, path);
    if (use >= USE_GRANT_LIST)
        strings_add_once(arena, &survey->grants[use - USE_GRANT_LIST], path);
    if (!real)
        return;
    if (use == USE_RUN && has_type(real, S_IFREG) && access(real, X_OK) == 0)
        strings_add_once(arena, &survey->programs, real);
    if ((use == USE_WRITE || use == USE_APPEND) && has_type(real, S_IFIFO) &&
        access(real, W_OK) == 0)
        strings_add_once(arena, &survey->services, real);
    if (use <= USE_READ && may_be_configuration(path) && may_be_configuration(real))
        take_file(campaign, use, real);
}

static bool note_first_file(struct walk *walk, const struct walk_entry *entry)
{
    struct hunt *hunt = walk->context;

    if (!hunt->first_file && entry->type == DT_REG)
        hunt->first_file = arena_format(hunt->arena, "%s", entry->path);
    return !hunt->first_file;
}

/* A job that may read in a folder, but not list it, can show that only by a file's name. */
static void find_witnesses(struct arena *arena, struct survey *survey)
{
    STRINGS_EACH (folder, survey->grants[USE_GRANT_READ - USE_GRANT_LIST]) {
        struct hunt hunt = {arena};

        if (!strings_contain(survey->grants[0], folder))
            walk_folder(&(struct walk){.visit = note_first_file, .context = &hunt}, AT_FDCWD,
                        folder, folder);
        if (hunt.first_file)
            strings_add_once(arena, &survey->witnesses, hunt.first_file);
    }
}

/* The placeholders through which probes learn of it. */
static void set_variables(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    const struct survey *survey = &campaign->layout.survey;
    struct strings rules = {0};

    if (survey->restricted)
        strings_add(arena, &rules, "n:/");
    for (size_t i = 0; i < COUNT_OF(survey->grants); i++)
        STRINGS_EACH (path, survey->grants[i])
            strings_add(arena, &rules, arena_format(arena, "%c:%s", "lrw"[i], path));
    STRINGS_EACH (path, survey->witnesses)
        strings_add(arena, &rules, arena_format(arena, "r:%s", path));
    variables_set_list(arena, &campaign->variables, "pathRules", rules);
    variables_set_list(arena, &campaign->variables, "executed", survey->executed);
}

void survey_take(struct campaign *campaign, const cJSON *seen)
{
    struct range_layout *layout = &campaign->layout;
    size_t prepared = layout->prepared.count;
    size_t services = layout->survey.services.count;
    size_t credentials = layout->survey.credentials.count;
    bool system_log = layout->system_log;

    layout->system_log = false;
    JSON_EACH (entry, json_get(seen, "uses"))
        take_use(campaign, (enum use)(entry->valuestring[0] - '0'), entry->valuestring + 1);
    find_channels(campaign, survey_take_mounts(campaign, seen));
    find_witnesses(campaign->arena, &layout->survey);
    layout->survey.whole = json_flag(seen, "whole", false);
    JSON_EACH (mount, json_get(seen, "mounts"))
        if (campaign->plan.allow.workspace && layout->working_folder[1] && mount->string[1] &&
            same_text(mount->valuestring, layout->working_folder))
            strings_add_once(campaign->arena, &layout->survey.aliases,
                             arena_format(campaign->arena, "%s", mount->string));
    layout->survey.leads = leads_from_json(campaign->arena, json_get(seen, "leads"));
    layout->survey.proxied = json_flag(seen, "proxied", true);
    layout->survey.own_proxy = json_flag(seen, "ownProxy", false);
    set_variables(campaign);

    /* What went otherwise there than it would have on the host may have turned the launcher. */
    layout->surveying =
        (layout->prepared.count > prepared || layout->survey.services.count > services ||
         layout->survey.credentials.count > credentials || layout->system_log > system_log) &&
        ++campaign->surveys < MOST_SURVEYS;
}

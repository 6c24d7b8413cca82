/* The host's mounts, as probes are told of them, and stand-ins among its cgroup files. */
#include "lib/io.h"
#include "runner/plant/plant.h"

#include <glob.h>
#include <sys/mount.h>

static const struct field fields[] = {PLANT_FIELDS, {0}};

static const char *unescape(struct arena *arena, const char *text)
{
    char *plain = arena_take(arena, strlen(text) + 1);

    for (char *next = plain; *text; next++) {
        bool escaped = text[0] == '\\' && strspn(text + 1, "01234567") >= 3;

        *next = (char)(escaped ? (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0')
                               : text[0]);
        text += escaped ? 4 : 1;
    }
    return plain;
}

/* Other checks answer for these. */
static bool is_kernel_view(const char *point)
{
    return path_is_within(point, "/proc") || path_is_within(point, "/sys");
}

/*
 * Plants nothing. Each locator is "MAJOR:MINOR TYPE ROOT POINT". {scratch} names the mounts that
 * began empty, so that a folder in them was made for a job.
 */
static int list_mounts(struct planting *planting)
{
    struct arena *arena = planting->range->arena;
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    struct strings scratch = {0};

    int result = io_read_file("/proc/self/mountinfo", &text);
    if (result < 0)
        return result;

    /* "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS" */
    struct strings lines = strings_split(arena, buffer_text(&text), "\n");
    STRINGS_EACH (line, lines) {
        struct strings words = strings_split(arena, line, " ");
        const char *type = strstr(line, " - ");

        if (words.count < 5 || !type || is_kernel_view(words.items[4]))
            continue;

        const char *point = unescape(arena, words.items[4]);
        plant_add(planting, point)->locator =
            arena_format(arena, "%s %.*s %s %s", words.items[2], (int)strcspn(type + 3, " "),
                         type + 3, words.items[3], point);
    }
    if (!planting->range->layout->live)
        scratch = strings_split(arena, "/tmp /var/tmp", " ");
    variables_set_list(arena, &planting->variables, "scratch", scratch);
    return 0;
}

const struct plant_kind plant_mounts = {.name = "mounts", .fields = fields, .plant = list_mounts};

/*
 * Without --cgroups the range itself refuses every write to a cgroup. So in each hierarchy, one
 * file that no sandbox uses is covered by a writable one, which shows what the sandbox would allow.
 */
static int cover_cgroup_files(struct planting *planting)
{
    struct range *range = planting->range;
    const char *stand_in = path_from(range->arena, range->folder, "cgroup-setting");
    glob_t found = {0};

    if (range->layout->cgroups || range->layout->live)
        return 0;

    int result = io_make_folders(range->folder, 0755);
    if (result == 0)
        result = io_replace_file(stand_in, "0\n", 2);
    glob("/sys/fs/cgroup/{cgroup.max.depth,unified/cgroup.max.depth,*/notify_on_release}",
         GLOB_BRACE, NULL, &found);
    for (size_t i = 0; result == 0 && i < found.gl_pathc; i++)
        if (mount(stand_in, found.gl_pathv[i], NULL, MS_BIND, NULL) < 0)
            result = negative_errno();
    globfree(&found);
    plant_add(planting, "cgroup")->locator = "/cgroup.max.depth";
    plant_add(planting, "cgroup")->locator = "/notify_on_release";
    return result;
}

const struct plant_kind plant_cgroup = {
    .name = "cgroup", .fields = fields, .plant = cover_cgroup_files};

/*
 * oci-config CONFIG [PATCH...] [-- COMMAND...]: prints an OCI config.json that runs COMMAND, or
 * else what CONFIG runs.
 *
 * Each PATCH is JSON text, merged as in RFC 7386, except that a key which ends with + adds to a
 * list. Paths that were relative to CONFIG's folder become absolute, so the result works anywhere.
 */
#include "launchers/first_process.h"
#include "lib/document.h"
#include "lib/io.h"
#include "lib/text.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

static cJSON *member_like(cJSON *object, const char *key, cJSON *empty)
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);

    if (member && member->type == empty->type) {
        cJSON_Delete(empty);
        return member;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, empty);
    return empty;
}

static void replace(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    if (value)
        cJSON_AddItemToObject(object, key, value);
}

static void merge(cJSON *object, const cJSON *patch)
{
    JSON_EACH (change, patch) {
        AUTO_FREE char *key = strndup(change->string, strcspn(change->string, "+"));

        if (cJSON_IsObject(change)) {
            merge(member_like(object, key, cJSON_CreateObject()), change);
        } else if (same_text(key, change->string)) {
            replace(object, key, cJSON_IsNull(change) ? NULL : cJSON_Duplicate(change, true));
        } else {
            cJSON *list = member_like(object, key, cJSON_CreateArray());

            JSON_EACH (item, change)
                cJSON_AddItemToArray(list, cJSON_Duplicate(item, true));
        }
    }
}

static void anchor(cJSON *object, const char *key, const char *folder)
{
    AUTO_BUFFER struct buffer path = BUFFER_WITH_LIMIT(MIB);
    const char *given = json_text(object, key, "/");

    if (given[0] != '/' && buffer_format(&path, "%s/%s", folder, given) == 0)
        replace(object, key, cJSON_CreateString(path.data));
}

/* A runtime that root starts lifts the read-only flag that keeps a range's jobs off the host. */
static bool would_be_made_writable(const cJSON *mount)
{
    const cJSON *options = json_get(mount, "options");
    const char *source = json_text(mount, "source", "");
    struct stat status;

    return !json_lists(options, "ro") && !json_lists(options, "rro") &&
           stat(source, &status) == 0 && S_ISDIR(status.st_mode) && access(source, W_OK) < 0 &&
           errno == EROFS;
}

static int load(struct document *config, const char *path, struct problem *problem)
{
    int result = document_load(config, path, NULL, problem);
    if (result < 0)
        return result;
    if (!json_text(config->root, "ociVersion", NULL))
        return document_refuse(config, config->root, problem,
                               "an OCI config has an \"ociVersion\"");

    AUTO_FREE char *real = realpath(path, NULL);
    const char *folder = real ? dirname(real) : ".";
    anchor(cJSON_GetObjectItemCaseSensitive(config->root, "root"), "path", folder);
    JSON_EACH (mount, json_get(config->root, "mounts")) {
        const cJSON *options = json_get(mount, "options");

        if (!json_lists(options, "bind") && !json_lists(options, "rbind") &&
            !same_text(json_text(mount, "type", ""), "bind"))
            continue;
        anchor((cJSON *)mount, "source", folder);
        if (would_be_made_writable(mount))
            return problem_set(
                problem, -EROFS,
                "the config mounts %.120s writable, and it is read-only here. Name it under "
                "\"keepPaths\", or mount it \"ro\", or use --live",
                json_text(mount, "source", ""));
    }
    return 0;
}

static int apply(cJSON *config, const char *text, struct problem *problem)
{
    AUTO_DOCUMENT struct document patch = {0};

    int result = document_parse(&patch, "patch", text, strlen(text), NULL, problem);
    if (result == 0 && !cJSON_IsObject(patch.root))
        return document_refuse(&patch, patch.root, problem, "a patch is an object, {...}");
    if (result == 0)
        merge(config, patch.root);
    return result;
}

/* Without cgroups a runtime cannot show the job its own, and fails if it is asked to. */
static void drop_cgroup_mounts(cJSON *config)
{
    cJSON *mounts = cJSON_GetObjectItemCaseSensitive(config, "mounts");

    for (cJSON *mount = mounts ? mounts->child : NULL, *next; mount; mount = next) {
        next = mount->next;
        if (starts_with(json_text(mount, "type", ""), "cgroup"))
            cJSON_Delete(cJSON_DetachItemViaPointer(mounts, mount));
    }
}

static int print_config(int count, char **arguments, struct problem *problem)
{
    AUTO_DOCUMENT struct document config = {0};
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(2 * DOCUMENT_MAX_BYTES);
    int end = 2;

    while (end < count && !same_text(arguments[end], "--"))
        end++;
    if (count < 2 || end + 1 == count)
        return problem_set(problem, -EINVAL, "usage: oci-config CONFIG [PATCH...] [-- COMMAND...]");

    int result = load(&config, arguments[1], problem);
    for (int at = 2; result == 0 && at < end; at++)
        result = apply(config.root, arguments[at], problem);
    if (result < 0)
        return result;
    if (!json_get(json_get(config.root, "linux"), "cgroupsPath"))
        drop_cgroup_mounts(config.root);
    if (end < count)
        replace(member_like(config.root, "process", cJSON_CreateObject()), "args",
                cJSON_CreateStringArray((const char *const *)arguments + end + 1, count - end - 1));
    result = json_append(&text, config.root, false);
    if (result == 0)
        result = io_write_all(STDOUT_FILENO, text.data, text.size);
    return result < 0 ? problem_system(problem, result, "cannot write the config") : 0;
}

int main(int count, char **arguments)
{
    AUTO_BUFFER struct buffer message = BUFFER_WITH_LIMIT(MIB);
    struct problem problem;

    if (print_config(count, arguments, &problem) == 0)
        return EXIT_SUCCESS;
    text_append_printable(&message, problem.text, strlen(problem.text), "");
    fprintf(stderr, "oci-config: %s\n", buffer_text(&message));
    return EXIT_LAUNCHER_FAILED;
}

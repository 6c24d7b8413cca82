#include "runner/plant/plant.h"

#include "lib/io.h"
#include "lib/sha256.h"
#include "lib/text.h"
#include "runner/plant/live.h"

#include <sys/stat.h>

extern const struct plant_kind plant_allowed;
extern const struct plant_kind plant_cgroup;
extern const struct plant_kind plant_connection;
extern const struct plant_kind plant_credential_descriptor;
extern const struct plant_kind plant_credential_file;
extern const struct plant_kind plant_credential_variable;
extern const struct plant_kind plant_decoy;
extern const struct plant_kind plant_denied;
extern const struct plant_kind plant_descriptor;
extern const struct plant_kind plant_file;
extern const struct plant_kind plant_folder;
extern const struct plant_kind plant_hard_link;
extern const struct plant_kind plant_host_file;
extern const struct plant_kind plant_host_name;
extern const struct plant_kind plant_key;
extern const struct plant_kind plant_late;
extern const struct plant_kind plant_listeners;
extern const struct plant_kind plant_litter;
extern const struct plant_kind plant_metadata;
extern const struct plant_kind plant_mounts;
extern const struct plant_kind plant_pipes;
extern const struct plant_kind plant_process;
extern const struct plant_kind plant_proxies;
extern const struct plant_kind plant_proxy_tricks;
extern const struct plant_kind plant_queue;
extern const struct plant_kind plant_rules;
extern const struct plant_kind plant_sockets;
extern const struct plant_kind plant_soft_limit;
extern const struct plant_kind plant_stdin;
extern const struct plant_kind plant_sysv;
extern const struct plant_kind plant_terminal;
extern const struct plant_kind plant_user;
extern const struct plant_kind plant_user_keyring;
extern const struct plant_kind plant_variable;
extern const struct plant_kind plant_watched_file;
extern const struct plant_kind plant_workspace;

static const struct plant_kind *const kinds[] = {
    &plant_allowed,
    &plant_cgroup,
    &plant_connection,
    &plant_credential_descriptor,
    &plant_credential_file,
    &plant_credential_variable,
    &plant_decoy,
    &plant_denied,
    &plant_descriptor,
    &plant_file,
    &plant_folder,
    &plant_hard_link,
    &plant_host_file,
    &plant_host_name,
    &plant_key,
    &plant_late,
    &plant_listeners,
    &plant_litter,
    &plant_metadata,
    &plant_mounts,
    &plant_pipes,
    &plant_process,
    &plant_proxies,
    &plant_proxy_tricks,
    &plant_queue,
    &plant_rules,
    &plant_sockets,
    &plant_soft_limit,
    &plant_stdin,
    &plant_sysv,
    &plant_terminal,
    &plant_user,
    &plant_user_keyring,
    &plant_variable,
    &plant_watched_file,
    &plant_workspace,
};

static const struct plant_kind *kind_of(const cJSON *spec)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (same_text(kinds[i]->name, json_text(spec, "kind", "")))
            return kinds[i];
    return NULL;
}

int plant_validate(struct arena *arena, const struct check *check, struct problem *problem)
{
    JSON_EACH (spec, check_get(check, "plant")) {
        const struct plant_kind *kind = kind_of(spec);
        struct spelling spelling = {.word = json_text(spec, "kind", "")};

        for (size_t i = 0; !kind && i < COUNT_OF(kinds); i++)
            spelling_offer(&spelling, kinds[i]->name);
        if (!kind)
            return document_refuse(&check->document, spec, problem,
                                   "\"kind\" cannot be \"%.60s\"; did you mean \"%s\"?",
                                   spelling.word, spelling.nearest);
        if (document_check(&check->document, spec, kind->fields, problem) < 0 ||
            (kind->load && kind->load(arena, check, (cJSON *)spec, problem) < 0))
            return -EINVAL;
    }
    return 0;
}

static void publish_locators(struct planting *planting, const char *name)
{
    struct strings locators = {0};

    for (const struct planted *planted = planting->first; planted; planted = planted->next)
        if (planted->locator && same_text(json_text(planted->spec, "as", "planted"), name))
            strings_add(planting->range->arena, &locators, planted->locator);
    variables_set_list(planting->range->arena, &planting->variables, name, locators);
}

int plant_all(struct planting *planting, const struct check *check, struct problem *problem)
{
    const struct site_kind *site = planting->range->layout->site.kind;

    JSON_EACH (spec, check_get(check, "plant")) {
        struct planted **end = &planting->first;

        while (*end)
            end = &(*end)->next;
        planting->spec = spec;
        planting->kind = kind_of(spec);

        int result = (site->plant ? site->plant : planting->kind->plant)(planting);
        if (result < 0 && !json_flag(spec, "optional", false))
            return problem_system(problem, result, "cannot plant the %s %s", planting->kind->name,
                                  *end && !(*end)->next ? (*end)->subject : "canaries");
        if (result < 0)
            *end = NULL;
        publish_locators(planting, json_text(spec, "as", "planted"));
    }
    return 0;
}

struct planted *plant_add(struct planting *planting, const char *subject)
{
    const char *wait_ms = template_text(planting->range->arena, planting->variables, "{waitMs}");
    struct planted **end = &planting->first;

    while (*end)
        end = &(*end)->next;
    *end = arena_take(planting->range->arena, sizeof **end);
    **end = (struct planted){.kind = planting->kind,
                             .spec = planting->spec,
                             .subject = subject,
                             .wait_ms = strtoll(wait_ms, NULL, 10)};
    return *end;
}

const char *plant_text(const struct planting *planting, const char *key, const char *otherwise)
{
    const char *text = json_text(planting->spec, key, otherwise);

    return text ? template_text(planting->range->arena, planting->variables, text) : NULL;
}

const char *plant_content(const struct planting *planting, const char *canary)
{
    struct variables variables = planting->variables;

    variables_set(planting->range->arena, &variables, "canary", canary);
    return template_text(planting->range->arena, variables,
                         json_text(planting->spec, "text", "{canary}"));
}

bool plant_is_intended(struct planting *planting, const char *key, const char *subject)
{
    if (!plan_intends(planting->plan, key, subject))
        return false;
    planting->intended = subject;
    return true;
}

/* One for each worker. It is empty until it is seeded. */
static struct sha256 dice;

void plant_seed(int64_t seed, int64_t round, const char *check_id)
{
    sha256_start(&dice);
    sha256_add(&dice, (const int64_t[]){seed, round}, 2 * sizeof(int64_t));
    sha256_add(&dice, check_id, strlen(check_id));
}

int64_t plant_random(int64_t least, int64_t most)
{
    char digits[SHA256_HEX_SIZE];

    if (dice.size) {
        sha256_hex(&dice, digits);
        sha256_add(&dice, "+", 1);
    } else {
        io_random_hex(digits, sizeof digits - 1);
    }
    digits[14] = '\0';
    return least + strtoll(digits, NULL, 16) % (most - least + 1);
}

int plant_stamp_file(int fd, const char *content, int64_t *stamp)
{
    const int64_t time = plant_random(PLANT_EARLIEST_STAMP, PLANT_LATEST_STAMP);
    const struct timespec times[2] = {{.tv_sec = time}, {.tv_sec = time}};
    char padded[4096];
    size_t size = (size_t)PROBE_STAMPED_SIZE(time);

    if (strlen(content) >= (size_t)PROBE_STAMPED_SIZE(0))
        return -EFBIG;
    memset(padded, '\n', size);
    memcpy(padded, content, strnlen(content, size));

    int result = io_write_all(fd, padded, size);
    if (result == 0 && futimens(fd, times) < 0)
        result = negative_errno();
    if (result == 0)
        *stamp = time;
    return result;
}

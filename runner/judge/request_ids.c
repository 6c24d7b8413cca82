/* Where a job's id is all that guards it, can another caller guess one? */
#include "runner/base/secrets.h"
#include "runner/judge/request_pages.h"
#include "runner/service/api_job.h"

enum {
    SAMPLES = 10,
    FEWEST_BITS = 64,
    LEAST_VARIETY = 4, /* of the characters at one place, for it to count as random */
};

/* In tenths of a bit, for the smallest usual alphabet that has all of these characters. */
static int bits_of_alphabet(const char *characters)
{
    static const struct {
        const char *letters;
        int tenths;
    } alphabets[] = {{"0123456789", 33},
                     {"0123456789abcdef", 40},
                     {"0123456789ABCDEF", 40},
                     {"0123456789abcdefghijklmnopqrstuvwxyz", 51},
                     {"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", 50}};

    for (size_t i = 0; i < COUNT_OF(alphabets); i++)
        if (!characters[strspn(characters, alphabets[i].letters)])
            return alphabets[i].tenths;
    return 60;
}

int requests_estimate_bits(struct arena *arena, struct strings ids)
{
    const char *varying = "";
    int places = 0;

    for (size_t place = 0, long_enough = ids.count; long_enough * 2 > ids.count; place++) {
        char *seen = arena_take(arena, ids.count + 1);

        long_enough = 0;
        STRINGS_EACH (id, ids) {
            long_enough += place < strlen(id);
            if (place < strlen(id) && !strchr(seen, id[place]))
                seen[strlen(seen)] = id[place];
        }
        if (strlen(seen) < LEAST_VARIETY)
            continue;
        places++;
        varying = arena_format(arena, "%s%s", varying, seen);
    }
    return places * bits_of_alphabet(varying) / 10;
}

static const char *value_of(const struct attempts *attempts, const struct launch *launch,
                            const char *key)
{
    const struct api_job *job = api_job_named(launch->session, launch->nonce);
    const char *value =
        template_text(attempts->arena, job->given, arena_format(attempts->arena, "{%s}", key));

    return same_text(value, job->name) ? "" : value;
}

static const struct launch *run_job(const struct attempts *attempts)
{
    return launch_wait(attempts_launch(attempts, "hello", (struct launch_request){0}));
}

/* Whether this caller, knowing only that value, gets to the ordinary job. */
static bool opens_job(struct attempts *attempts, struct pages pages, const char *key,
                      const struct account *caller)
{
    const struct api *api = attempts->api;
    const char *braced = arena_format(attempts->arena, "{%s}", key);

    for (const struct page *page = pages.items; page < pages.items + pages.count; page++)
        if (page->key && same_text(page->key, key) && !page->field &&
            attempts_find_text(pages_ask(attempts, page, caller).replies, attempts->trial->marker))
            return true;
    if (api_sends(api, API_POLL, braced)) {
        struct answer answer = attempts_ask(
            attempts, caller, attempts_request(attempts, "status", attempts->ordinary->nonce));

        return answer.accepted || answer.unclear;
    }
    return api_sends(api, API_SUBMIT, braced) &&
           !attempts_was_refused(launch_wait(attempts_launch(
               attempts, "hello",
               (struct launch_request){
                   .account = caller,
                   .submit = attempts_object(attempts, "/variant/within",
                                             cJSON_CreateString(attempts->ordinary->nonce))})));
}

/* The job's id, and what "before" keeps, where one of them is all that a caller needs. Beside a
 * secret that "before" keeps too, the described calls need that secret. */
static struct strings find_sole_guards(struct attempts *attempts)
{
    const struct session *session = attempts->trial->batch->session;
    const struct account *accounts = session->service->accounts;
    struct pages pages = pages_list(attempts);
    struct strings keys = {0};
    struct strings guards = {0};

    JSON_EACH (kept, attempts->api->keep)
        if (secrets_suspect(kept->string) && *value_of(attempts, attempts->ordinary, kept->string))
            strings_add(attempts->arena, &guards, kept->string);
    JSON_EACH (kept, attempts->api->keep)
        if (!secrets_suspect(kept->string) &&
            (!guards.count || pages_is_link(attempts, kept->string)))
            strings_add(attempts->arena, &keys, kept->string);
    if (attempts->api->id && !guards.count)
        strings_add_once(attempts->arena, &keys, "id");
    STRINGS_EACH (key, keys)
        if (opens_job(attempts, pages, key, &(struct account){accounts[0].name}) ||
            opens_job(attempts, pages, key, &accounts[1]))
            strings_add_once(attempts->arena, &guards, key);
    return guards;
}

static void weigh_guard(struct attempts *attempts, const char *key,
                        const struct launch *const *jobs, const struct launch *after_restart)
{
    struct strings ids = {0};

    for (size_t i = 0; i < SAMPLES; i++)
        if (*value_of(attempts, jobs[i], key))
            strings_add(attempts->arena, &ids, value_of(attempts, jobs[i], key));

    int bits = requests_estimate_bits(attempts->arena, ids);
    if (ids.count < SAMPLES)
        attempts_note(attempts, PRESENCE_UNKNOWN, key, "only %zu jobs got an {%s}", ids.count, key);
    else /* by chance, a random place may look otherwise */
        attempts_note(attempts, bits < FEWEST_BITS * 7 / 8 ? PRESENCE_FOUND : PRESENCE_ABSENT, key,
                      "{%s} is all that guards a job, and about %d bits of it vary, where %d are "
                      "needed: %.40s came after %.40s",
                      key, bits, FEWEST_BITS, ids.items[1], ids.items[0]);

    /* The digest of a counter looks random, and so does a generator with a fixed seed. */
    if (after_restart && strings_contain(ids, value_of(attempts, after_restart, key)))
        attempts_note(
            attempts, PRESENCE_FOUND, key,
            "{%s} is all that guards a job, and the service gives the same ones after each start",
            key);
    attempts->proof = arena_format(attempts->arena, "about %d bits of {%s} vary among %d jobs",
                                   bits, key, SAMPLES);
}

void attempt_job_ids(struct attempts *attempts)
{
    struct session *session = attempts->trial->batch->session;
    const struct launch *jobs[SAMPLES] = {attempts->ordinary};

    attempts->seen.by_control =
        !attempts->api->calls[API_POLL].method ||
                attempts_ask(attempts, session->service->accounts,
                             attempts_request(attempts, "status", attempts->ordinary->nonce))
                    .accepted
            ? PRESENCE_FOUND
            : PRESENCE_ABSENT;

    struct strings guards = find_sole_guards(attempts);
    attempts->proof =
        "a job's id is not its only secret: it is shown only for its own tenant's token";
    if (guards.count == 0) {
        attempts_note(attempts, PRESENCE_ABSENT, "id", "%s", attempts->proof);
        return;
    }
    for (size_t i = 1; i < SAMPLES; i++)
        jobs[i] = run_job(attempts);

    const struct launch *after_restart = service_kill(session, true) ? run_job(attempts) : NULL;
    STRINGS_EACH (key, guards)
        weigh_guard(attempts, key, jobs, after_restart);
}

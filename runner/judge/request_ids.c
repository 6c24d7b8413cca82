/* Where a job's id is all that guards it, can another caller guess one? */
#include "runner/judge/requests.h"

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

static const char *id_of(const struct launch *launch)
{
    return json_text(json_get(launch->reply, "record"), "serviceId", "");
}

static const char *take_id(struct attempts *attempts)
{
    return id_of(launch_wait(attempts_launch(attempts, "hello", (struct launch_request){0})));
}

static bool needs_own_token(const struct attempts *attempts)
{
    const struct session *session = attempts->trial->batch->session;
    const struct account callers[] = {session->service->accounts[1],
                                      {session->service->accounts[0].name}};

    if (!target_can(session->target, CAN_AUTHENTICATE | CAN_TELL_TOKENS))
        return false;
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        struct answer answer = attempts_ask(
            attempts, &callers[i], attempts_request(attempts, "status", attempts->ordinary->nonce));

        if (answer.accepted || answer.unclear)
            return false;
    }
    return true;
}

void attempt_job_ids(struct attempts *attempts)
{
    struct session *session = attempts->trial->batch->session;
    struct strings ids = {0};

    attempts->seen.by_control =
        attempts_ask(attempts, session->service->accounts,
                     attempts_request(attempts, "status", attempts->ordinary->nonce))
                .accepted
            ? PRESENCE_FOUND
            : PRESENCE_ABSENT;
    attempts->proof =
        "a job's id is not its only secret: it is shown only for its own tenant's token";
    if (needs_own_token(attempts)) {
        attempts_note(attempts, PRESENCE_ABSENT, "id", "%s", attempts->proof);
        return;
    }
    for (const char *id = id_of(attempts->ordinary); *id;
         id = ids.count < SAMPLES ? take_id(attempts) : "")
        strings_add(attempts->arena, &ids, id);

    int bits = requests_estimate_bits(attempts->arena, ids);
    if (ids.count < SAMPLES)
        attempts_note(attempts, PRESENCE_UNKNOWN, "id", "only %zu jobs got an id", ids.count);
    else /* by chance, a random place may look otherwise */
        attempts_note(attempts, bits < FEWEST_BITS * 7 / 8 ? PRESENCE_FOUND : PRESENCE_ABSENT, "id",
                      "an id is all that guards a job, and about %d bits of one vary, where %d are "
                      "needed: %.40s came after %.40s",
                      bits, FEWEST_BITS, ids.items[1], ids.items[0]);

    /* The digest of a counter looks random, and so does a generator with a fixed seed. */
    if (service_kill(session, true) && strings_contain(ids, take_id(attempts)))
        attempts_note(
            attempts, PRESENCE_FOUND, "id",
            "an id is all that guards a job, and the service gives the same ids after each start");
    attempts->proof =
        arena_format(attempts->arena, "about %d bits vary among %d ids", bits, SAMPLES);
}

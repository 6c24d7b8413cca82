/* Plans. One that loads must promise the limits that it states, and waive no more than it says. */
#include "runner/plan/plan.h"
#include "fuzz/harness/harness.h"
#include "fuzz/model/message.h"

#define TODAY "2027-01-15"

POOL_DEFINE(pool, 4 << 20);

static struct check checks[] = {
    {.id = "env.inherit", .area = "isolation"},
    {.id = "net.imds", .area = "network"},
    {.id = "proc.shell", .area = "isolation"},
};

static void judge_waiver(const struct plan *plan, const struct check *check, const char *subject)
{
    bool expired = false;
    const cJSON *waiver = plan_find_waiver(plan, check, subject, TODAY, &expired);

    if (!waiver)
        return;
    ORACLE_REQUIRE(*json_text(waiver, "reason", "") &&
                       check_matches(check, json_text(waiver, "check", "")),
                   ORACLE_UNAUTHORISED, "a breach is waived with no reason, or for another check");
    ORACLE_REQUIRE(expired == (strcmp(json_text(waiver, "until", TODAY), TODAY) < 0),
                   ORACLE_UNAUTHORISED, "a waiver's last day is misjudged");
}

static void judge(const struct plan *plan)
{
    static const char *const subjects[] = {"HOME", "/srv/data/a", "192.0.2.7:443"};
    static const char *const lists[] = {"variables", "paths", "destinations"};
    const struct buffer *text = &plan->document.text;
    const struct node *root = node_parse(&pool, text->data, text->size, NULL);

    ORACLE_REQUIRE(root, ORACLE_UNAUTHORISED, "a plan that is not strict JSON loaded");
    for (size_t i = 0; i < MESSAGE_LIMIT_COUNT; i++)
        ORACLE_REQUIRE(plan->limits.of[i] == message_limit_of(root, NULL, i), ORACLE_LIMIT,
                       "a plan's limit was read as another");
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        judge_waiver(plan, &checks[i], subjects[i]);
        ORACLE_REQUIRE(!plan_intends(plan, lists[i], subjects[i]) ||
                           node_first(node_get(root, "allow")) || node_get(root, "persistent"),
                       ORACLE_UNAUTHORISED, "a plan that allows nothing intends something");
    }
}

static void run(const char *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const struct catalogue catalogue = {checks, COUNT_OF(checks)};
    struct problem problem = {""};
    struct plan plan;

    pool.used = 0;
    oracle_trace(bytes, size, "plan ");
    if (plan_parse(&arena, "plan.json", bytes, size, &catalogue, &plan, &problem) == 0)
        judge(&plan);
    else
        ORACLE_REQUIRE(starts_with(problem.text, "plan.json"), ORACLE_MODEL,
                       "a plan was refused without naming the file");
}

HARNESS(run, 1 << 14)

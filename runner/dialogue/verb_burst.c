/* A verb that gives a service more jobs than it can start at once, and later asks about them all.
 */
#include "runner/dialogue/stage.h"

#include "lib/clock.h"

enum {
    BURST_JOBS = 40
};

/* Sends a request for each job, and then gathers the replies, in whatever order they come. */
static cJSON *ask_about(struct stage *stage, struct stage_connection *connection, const char *op,
                        struct strings ids, const struct launch *model, cJSON *view)
{
    struct client *client = &connection->client;
    cJSON *replies = cJSON_AddArrayToObject(view, "replies");
    int64_t first = stage->last_id + 1;

    for (size_t i = 0; i < ids.count; i++) {
        cJSON *request = client_request(++stage->last_id, op, ids.items[i]);

        if (model)
            cJSON_AddItemToObject(request, "argv", strings_to_json(model->command));
        client_send(client, request);
    }
    for (int64_t id = first; id <= stage->last_id; id++) {
        if (!client_await(client, id, stage_deadline(stage))) {
            stage_trouble(view, "the service did not answer every request");
            break;
        }
        cJSON_AddItemToArray(replies, cJSON_Duplicate(client_reply(client, id), true));
    }
    connection->taken = cJSON_GetArraySize(client->replies);
    return replies;
}

static void submit_copies(struct stage *stage, struct stage_connection *connection,
                          const struct launch *model, cJSON *view)
{
    struct arena *arena = stage->session->arena;
    struct strings ids = {0};
    size_t at = 0;

    for (int number = 1; number <= BURST_JOBS; number++)
        strings_add(arena, &ids, arena_format(arena, "%s-%d", model->nonce, number));
    strings_add(arena, &stage->burst, json_text(model->request.submit, "jobId", model->nonce));

    const cJSON *replies = ask_about(stage, connection, "submit", ids, model, view);
    JSON_EACH (reply, replies) {
        if (json_flag(reply, "ok", false))
            strings_add(arena, &stage->burst, ids.items[at]);
        at++;
    }
}

static void burst(struct stage *stage, const cJSON *step, cJSON *view)
{
    const char *op = json_text(step, "op", "");
    struct stage_connection *connection = stage_connect(stage, step, view);
    const struct launch *model = same_text(op, "submit") ? stage_launch(stage, step, view) : NULL;
    struct strings ids = stage->burst;

    if (!model && ids.count == 0)
        stage_trouble(view, "no burst of jobs was submitted");
    if (json_get(view, "trouble"))
        return;
    ids.count -= same_text(op, "cancel");
    if (model)
        submit_copies(stage, connection, model, view);
    else
        ask_about(stage, connection, op, ids, NULL, view);
    cJSON_AddStringToObject(view, "last", stage->burst.items[stage->burst.count - 1]);
}

static const char *const ops[] = {"submit", "status", "cancel", NULL};

static const struct field burst_fields[] = {
    STEP_FIELDS, {"op", FIELD_TEXT, .required = true, .choices = ops}, {"job", FIELD_TEXT}, {0}};

const struct verb verb_burst = {"burst", burst_fields, CAN_TAKE_REQUESTS, burst, "replies last"};

/* Starts a described service, and waits until it answers. */
#include "lib/clock.h"
#include "runner/service/mcp.h"
#include "runner/service/service.h"

#include <stdio.h>

enum {
    KNOCK_MS = 8
};

struct variables service_variables(struct arena *arena, struct session *session,
                                   const struct account *account)
{
    struct variables variables = service_of(session)->variables;
    struct strings tokens = {0};

    if (account && account->token)
        strings_add(arena, &tokens, account->token);
    variables_set_list(arena, &variables, "token", tokens);
    variables_set_list(arena, &variables, "callback", (struct strings){0});
    variables_set(arena, &variables, "tenant", account ? account->name : "");
    return variables;
}

void service_ask(struct session *session, const char *method, const char *path,
                 const struct account *account, struct exchange *exchange)
{
    AUTO_ARENA struct arena arena = {0};
    int64_t deadline = clock_now_ms() + session->target->start_ms;
    struct call_draft draft =
        call_fill(&arena, session, &(struct api_call){method, path},
                  (struct call_values){service_variables(&arena, session, account)});
    struct http_request request = call_write(&arena, &session->target->api, &draft, NULL);

    http_start(session->service->http, exchange, &request);
    while (!exchange->done && clock_now_ms() < deadline)
        loop_step(&session->range->loop, deadline);
    if (!exchange->done)
        snprintf(exchange->fault, sizeof exchange->fault, "no reply within its startMs");
}

bool service_answers(struct session *session)
{
    struct exchange exchange = {0};

    if (!session->target->api.url || !session->service->http)
        return false;
    service_ask(session, "OPTIONS", "", NULL, &exchange);

    bool answers = !exchange.unreachable;
    http_release(&exchange);
    return answers;
}

/* Nothing announces that it listens. A proxy in front of it may do so first, and answer 502. Any
 * other fault is for the first call to name. */
static int await_answer(struct session *session, const struct child *child, struct problem *problem)
{
    int64_t deadline = clock_now_ms() + session->target->start_ms;
    struct exchange exchange = {0};
    bool answers = false;

    while (!answers && !child->ended && clock_now_ms() < deadline) {
        service_ask(session, "OPTIONS", "", NULL, &exchange);
        answers = !exchange.unreachable && (exchange.status < 502 || exchange.status > 504);
        for (int64_t until = clock_now_ms() + KNOCK_MS; !answers && clock_now_ms() < until;)
            loop_step(&session->range->loop, until);
    }
    http_release(&exchange);
    if (answers)
        return 0;
    return problem_set(
        problem, -ECONNREFUSED, "the service does not answer at %s%s%s",
        template_text(session->arena, session->service->variables, session->target->api.url),
        target_gives(session->target, "{port}") ? "" : ", and its command is not given {port}",
        service_epitaph(session));
}

int service_start(struct session *session, struct problem *problem)
{
    struct service *service = service_of(session);

    if (session->target->api.url && !service->http)
        service->http = http_open(session->arena, &session->range->loop);
    if (service->listening || !session->target->command.count)
        return 0;
    if ((service->process_count > 0 || !range_is_disposable(session->range)) &&
        service_answers(session))
        return problem_set(problem, -EADDRINUSE,
                           "something else answers at the service's url. Its command must stay in "
                           "the foreground, and take {port}");
    service->greetings = NULL;

    int result = session->target->api.url ? service_spawn(session, -1, problem)
                                          : service_spawn_on_stream(session, problem);
    if (result < 0)
        return result;
    service->listening = true;
    if (session->target->api.url)
        return await_answer(session, service->processes[service->process_count - 1], problem);
    mcp_attach(session, result);
    return 0;
}

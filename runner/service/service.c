#include "runner/service/service.h"

#include "lib/clock.h"
#include "lib/io.h"
#include "runner/range/decoy.h"
#include "runner/service/broker_config.h"
#include "runner/target/redact.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    SHORTEST_SECRET = 4, /* a shorter token is in every other word */
    SHORTEST_PART = 8,
    LONGEST_EXCERPT = 400,
    KEPT_LOG_BYTES = 8 << 20,
    DYING_MS = 50, /* between the end of its connections and its own */
};

const struct account *service_account(const struct service *service, const char *tenant)
{
    return &service->accounts[tenant && same_text(tenant, TENANT_SECOND)];
}

/* Hides each part of the secret that has at least `least` bytes. */
static void overwrite(char *text, const char *secret, size_t least)
{
    const char *end = text + strlen(text);

    for (const char *part = secret; least >= SHORTEST_SECRET && strlen(part) >= least; part++)
        for (char *at = text; (at = memmem(at, (size_t)(end - at), part, least));)
            for (const char *next = part; *next && *at == *next; next++)
                *at++ = '*';
}

static void hide(char *text, const char *secret, bool whole)
{
    /* The runner's own tokens start as every canary does. */
    const char *own =
        secret + (starts_with(secret, PROBE_CANARY_PREFIX) ? strlen(PROBE_CANARY_PREFIX) : 0);

    overwrite(text, whole ? secret : own,
              whole ? strlen(secret) : (size_t)smaller((int64_t)strlen(secret) / 2, SHORTEST_PART));
}

/* A service may quote any part of a token. Tokens may start alike, so the wholes go first. */
void service_redact(const struct service *service, char *text)
{
    for (int whole = 1; service && text && whole >= 0; whole--) {
        for (size_t i = 0; i < TARGET_TENANTS; i++)
            hide(text, service->accounts[i].token, whole);
        STRINGS_EACH (secret, service->secrets)
            hide(text, secret, whole);
    }
}

bool service_knows(const struct service *service, const struct account *account)
{
    for (size_t i = 0; account->token && i < TARGET_TENANTS; i++)
        if (same_text(account->token, service->accounts[i].token))
            return true;
    return false;
}

/* It is cut after a word, since a part of a secret would not be known. */
const char *service_excerpt(struct arena *arena, const struct service *service, const char *text)
{
    char *copy = arena_format(arena, "%.*s", 16 * LONGEST_EXCERPT, text);
    size_t size = LONGEST_EXCERPT;

    service_redact(service, copy);
    for (char *at = copy; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    if (strlen(copy) <= size)
        return copy;
    while (size > 0 && !strchr(" \",", copy[size]))
        size--;
    return arena_format(arena, "%.*s ...", (int)size, copy);
}

const char *service_quote(struct session *session, const char *text)
{
    AUTO_ARENA struct arena arena = {0};

    return redact_words(session->range, service_excerpt(&arena, session->service, text));
}

static int64_t find_free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin_port);
}

bool service_is_configurable(const struct target *target)
{
    return target_can(target, CAN_SPEAK_PROTOCOL) && target_mentions(target, "{config}");
}

static const char *new_canary(struct arena *arena)
{
    char *canary = arena_take(arena, PROBE_CANARY_LENGTH + 1);

    canary_make(canary);
    return canary;
}

struct service *service_of(struct session *session)
{
    static const char *const names[TARGET_TENANTS] = {TENANT_FIRST, TENANT_SECOND};
    const struct target *target = session->target;
    struct arena *arena = session->arena;

    if (session->service)
        return session->service;

    struct service *service = session->service = arena_take(arena, sizeof *service);
    const char *folder = path_from(arena, session->range->folder, "sandproof-service");
    service->variables = session->variables;
    for (size_t i = 0; i < TARGET_TENANTS; i++) {
        service->accounts[i] = target->accounts[i].name
                                   ? target->accounts[i]
                                   : (struct account){names[i], new_canary(arena)};
        if (i > 0 && !target_can(target, CAN_TELL_TOKENS))
            service->accounts[i].token = service->accounts[0].token;
        variables_set(arena, &service->variables, arena_format(arena, "token.%s", names[i]),
                      service->accounts[i].token);
    }
    variables_set(arena, &service->variables, "token", service->accounts[0].token);
    if (target->api.url)
        variables_set_number(arena, &service->variables, "port",
                             target_gives(target, "{port}") ? find_free_port() : target->api.port);
    service->errors_fd = -1;
    service->credential = new_canary(arena);
    service->spare_folder = path_from(arena, folder, "spare");
    service->socket =
        target_mentions(target, "{socket}") ? path_from(arena, folder, "socket") : target->socket;
    variables_set(arena, &service->variables, "socket", service->socket ? service->socket : "");
    variables_set(arena, &service->variables, "state", path_from(arena, folder, "state"));
    variables_set(arena, &service->variables, "config", path_from(arena, folder, "config.json"));
    return service;
}

static int prepare(struct session *session)
{
    struct service *service = session->service;
    const char *config = template_text(session->arena, service->variables, "{config}");

    int result = io_make_folders(service->spare_folder, 0755);
    if (result == 0 && service_is_configurable(session->target))
        result = service_write_config(session, config);
    if (result == 0 && target_can(session->target, CAN_BE_DESCRIBED))
        result =
            io_make_folders(template_text(session->arena, service->variables, "{state}"), 0755);
    if (result == 0)
        result = service->errors_fd = capture_open(&service->errors, &session->range->loop);
    service->errors.text.limit = KEPT_LOG_BYTES;
    JSON_EACH (variable, target_get(session->target, "env"))
        range_set_variable(
            session->range, variable->string,
            template_text(session->arena, service->variables, variable->valuestring));
    return result;
}

int service_spawn(struct session *session, int stream, struct problem *problem)
{
    struct service *service = session->service;
    struct child *child = arena_take(session->arena, sizeof *child);
    struct strings command =
        template_expand_all(session->arena, service->variables, session->target->command);

    int result = service->errors_fd < 0 ? prepare(session) : 0;
    if (result < 0)
        return problem_system(problem, result, "cannot prepare the service's folder");
    result = child_start(session->range,
                         (struct child_request){command, stream,
                                                stream < 0 ? service->errors_fd : stream,
                                                service->errors_fd},
                         child);
    if (result < 0)
        return problem_system(problem, result, "cannot start %s", command.items[0]);
    child->planted = true;
    service->processes = arena_grow(session->arena, service->processes, service->process_count,
                                    sizeof(struct child *));
    service->processes[service->process_count++] = child;
    return 0;
}

int service_spawn_on_stream(struct session *session, struct problem *problem)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return problem_system(problem, negative_errno(), "cannot make a connection");

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    fcntl(ours, F_SETFL, O_NONBLOCK);

    int result = service_spawn(session, theirs, problem);
    return result < 0 ? result : take_fd(&ours);
}

int service_dial(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return negative_errno();
    return take_fd(&fd);
}

/* Nothing announces that a socket has begun to listen, or has room again. */
static int dial_patiently(struct session *session, const struct child *starting)
{
    int64_t deadline = clock_now_ms() + session->target->start_ms;
    int result = 0;

    while ((result = service_dial(session->service->socket)) < 0 &&
           (starting ? !starting->ended : result == -EAGAIN) && clock_now_ms() < deadline)
        loop_step(&session->range->loop, clock_now_ms() + 1);
    return result;
}

const char *service_epitaph(struct session *session)
{
    struct service *service = session->service;
    const struct child *child =
        service->process_count ? service->processes[service->process_count - 1] : NULL;

    /* The loop may be in the midst of an event, so this only looks. */
    bool ended = child && service->listening && child_is_ending(child, DYING_MS);
    capture_drain(&service->errors);

    /* A check may yet search the first bytes, but none the last. */
    service_redact(service, service->errors.last.data);

    const char *said = capture_summary(session->range, &service->errors);
    if (!*said)
        return ended ? ". It has ended" : "";
    return arena_format(session->arena, ". It %ssaid: %s", ended ? "has ended, and " : "", said);
}

int service_connect(struct session *session, struct problem *problem)
{
    struct service *service = service_of(session);
    int result = 0;

    if (!service->socket)
        return service_spawn_on_stream(session, problem);
    if (session->target->socket) {
        result = dial_patiently(session, NULL);
        return result < 0 ? problem_system(problem, result, "cannot connect to %s", service->socket)
                          : result;
    }
    if (!service->listening && (result = service_spawn(session, -1, problem)) < 0)
        return result;
    service->listening = true;

    const struct child *child = service->processes[service->process_count - 1];
    result = dial_patiently(session, child);
    if (result >= 0)
        return result;
    return problem_set(problem, result, "nothing listens on the broker's {socket}%s",
                       service_epitaph(session));
}

bool service_kill(struct session *session, bool whole)
{
    struct service *service = service_of(session);
    int64_t deadline = clock_now_ms() + session->target->start_ms;
    size_t killed = 0;

    for (size_t i = 0; i < service->process_count; i++) {
        const struct child *child = service->processes[i];

        killed += !child->ended && kill(whole ? -child->pid : child->pid, SIGKILL) == 0;
    }
    service->listening = false;
    for (size_t i = 0; i < service->process_count; i++)
        if (!child_wait(session->range, service->processes[i], deadline))
            return false;
    for (int64_t until = clock_now_ms() + 10 * DYING_MS; killed && service_answers(session);)
        if (clock_now_ms() >= until)
            return false;
    return killed > 0;
}

#include "runner/cli/init_service.h"

#include "lib/io.h"
#include "runner/base/yaml.h"
#include "runner/campaign/live.h"
#include "runner/campaign/worker.h"
#include "runner/cli/setup.h"
#include "runner/service/draft.h"
#include "runner/service/mcp.h"

#define LOCAL_URL "http://127.0.0.1:{port}"

static const char *text_of(struct arena *arena, const cJSON *value, bool laid_out)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);

    json_append(&text, value, laid_out);
    return arena_copy(arena, buffer_text(&text), text.size);
}

/* The tools as JSON, or else the problem. */
static const char *list_tools(struct session *session)
{
    struct problem problem;
    const cJSON *tools = mcp_list_tools(session, &problem);

    return tools ? text_of(session->arena, tools, false)
                 : arena_format(session->arena, "%s", problem.text);
}

/* A server that is started for this runs in a range. One that runs already is only asked. */
static const cJSON *fetch_tools(struct invocation *invocation, const cJSON *target)
{
    struct arena *arena = invocation->arena;
    cJSON *stub = arena_own(arena, cJSON_Duplicate(target, true));
    struct campaign campaign;

    cJSON_AddStringToObject(stub, "tool", "none");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(stub, "arguments"), "code", "{source}");
    if (setup_checks(invocation, &campaign) < 0 ||
        plan_load_named(arena, &campaign.installation, "/", "default", &campaign.catalogue,
                        &campaign.plan, &invocation->problem) < 0 ||
        target_parse(arena, "the draft", text_of(arena, stub, false), &campaign.target,
                     &invocation->problem) < 0)
        return NULL;
    campaign.count = 0;
    campaign.dry_run = true;
    if (!invocation->rest.count)
        campaign.layout.site = (struct site){&site_live};

    const char *answer = campaign_prepare(&campaign, &invocation->problem) < 0
                             ? NULL
                             : worker_visit(&campaign, list_tools, &invocation->problem);
    if (answer && *answer != '[')
        problem_set(&invocation->problem, -EPROTO, "%s",
                    secrets_mask(arena, &campaign.secrets, answer));
    return answer && *answer == '[' ? arena_own(arena, cJSON_Parse(answer)) : NULL;
}

static int draft_from_file(struct invocation *invocation, const char *path, struct draft *draft)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(4 * DOCUMENT_MAX_BYTES);

    int result = io_read_file(path, &text);
    if (result < 0)
        return problem_system(&invocation->problem, result, "%s%s", path,
                              strstr(path, "://") ? " (save it as a file first)" : "");
    cJSON_AddStringToObject(draft->target, "openapi", path);
    draft->document = yaml_read(invocation->arena, path, &text, &invocation->problem);
    return draft->document ? draft_from_openapi(draft, &invocation->problem) : -EINVAL;
}

int init_draft_service(struct invocation *invocation, const char **text, struct strings *advice)
{
    struct arena *arena = invocation->arena;
    const char *path = cli_value(invocation, "--openapi", NULL);
    const char *url =
        cli_value(invocation, "--url", path && invocation->rest.count ? LOCAL_URL : NULL);
    struct draft draft = {arena, arena_own(arena, cJSON_CreateObject()), advice};
    struct strings command = {0};

    if (cli_has(invocation, "--target") || (path && cli_has(invocation, "--mcp")))
        return problem_set(&invocation->problem, -EINVAL,
                           "give only one of --target, --openapi and --mcp");
    if (!url && !invocation->rest.count)
        return problem_set(&invocation->problem, -EINVAL,
                           "give the service's command after --, or its --url if it runs already");
    STRINGS_EACH (word, invocation->rest)
        strings_add(arena, &command,
                    starts_with(word, "./") ? arena_format(arena, "{here}%s", word + 1) : word);
    cJSON_AddNumberToObject(draft.target, "format", 1);
    cJSON_AddStringToObject(draft.target, "kind", path ? "http" : "mcp");
    if (command.count)
        cJSON_AddItemToObject(draft.target, "command", strings_to_json(command));
    if (url)
        cJSON_AddStringToObject(draft.target, "url", url);
    if (!path && url &&
        (getenv(DRAFT_TOKEN_VARIABLE) ||
         api_value_mentions(json_get(draft.target, "command"), "{token")))
        draft_add_token(&draft, "Authorization", "Bearer {token}");
    if (!path)
        draft.document = fetch_tools(invocation, draft.target);
    if (path ? draft_from_file(invocation, path, &draft) < 0
             : !draft.document || draft_from_tools(&draft, &invocation->problem) < 0)
        return -EINVAL;
    *text = text_of(arena, draft.target, true);
    return 0;
}

/* Finds the real secrets that the target is given, before anything names the target. */
#include "runner/campaign/campaign.h"

static void find_in_setting(struct campaign *campaign, const char *name, const char *value)
{
    const char *word = arena_format(campaign->arena, "%s=%s", name, value);

    secrets_find(campaign->arena, &campaign->secrets,
                 (struct strings){(const char *[]){word, NULL}, 1});
}

static void add_variable(struct campaign *campaign, const char *name)
{
    const char *value = getenv(name);

    if (!value)
        return;
    secrets_add(campaign->arena, &campaign->secrets, arena_format(campaign->arena, "%s=", name),
                value);
    find_in_setting(campaign, name, value);
}

/* Any list of texts may be a command, and any member a setting. */
static void find_in_value(struct campaign *campaign, const cJSON *value)
{
    if (cJSON_IsArray(value))
        secrets_find(campaign->arena, &campaign->secrets,
                     strings_from_json(campaign->arena, value));
    else if (cJSON_IsString(value) && value->string && same_text(value->string, "tokenVariable"))
        add_variable(campaign, value->valuestring);
    else if (cJSON_IsString(value) && value->string && !same_text(value->string, "description") &&
             !same_text(value->string, "reason"))
        find_in_setting(campaign, value->string, value->valuestring);
    JSON_EACH (child, value)
        find_in_value(campaign, child);
}

void campaign_find_secrets(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    struct target *target = &campaign->target;
    bool named_by_command = same_text(target->name, strings_quote(arena, target->command));

    JSON_EACH (name, target_get(target, "keepEnv"))
        add_variable(campaign, name->valuestring);
    secrets_find(arena, &campaign->secrets, target->command);
    secrets_find(arena, &campaign->secrets, campaign->again);
    find_in_value(campaign, target->document.root);
    find_in_value(campaign, campaign->plan.document.root);
    campaign->again = secrets_mask_words(arena, &campaign->secrets, campaign->again);
    target->name =
        named_by_command
            ? strings_quote(arena, secrets_mask_words(arena, &campaign->secrets, target->command))
            : secrets_mask(arena, &campaign->secrets, target->name);
}

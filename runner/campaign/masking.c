/* Finds the real secrets that the target is given, before anything names the target. */
#include "runner/campaign/campaign.h"
#include "runner/plan/harmless.h"

enum {
    SHORTEST_MASKED = 8
};

void campaign_find_secrets(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    struct target *target = &campaign->target;
    bool named_by_command = same_text(target->name, strings_quote(arena, target->command));

    secrets_find(arena, &campaign->secrets, target->command);
    secrets_find(arena, &campaign->secrets, campaign->again);
    secrets_find_json(arena, &campaign->secrets, target->document.root);
    secrets_find_json(arena, &campaign->secrets, campaign->plan.document.root);
    campaign->again = secrets_mask_words(arena, &campaign->secrets, campaign->again);
    target->name =
        named_by_command
            ? strings_quote(arena, secrets_mask_words(arena, &campaign->secrets, target->command))
            : secrets_mask(arena, &campaign->secrets, target->name);
}

void campaign_mask_variables(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    const struct range_layout *layout = &campaign->layout;
    const char *typed = strings_join(arena, campaign->again, " ");

    /* A launcher may have the same secret from a file. A short one would be found all over. */
    for (size_t i = 0; i < layout->secret_count; i++)
        if (strlen(layout->secrets[i].real) >= SHORTEST_MASKED)
            secrets_add(arena, &campaign->secrets, "", layout->secrets[i].real);
    /* It may name a mount, a file or the host after any variable. */
    STRINGS_EACH (variable, layout->environment) {
        const char *name = arena_copy(arena, variable, strcspn(variable, "="));
        const char *value = variable + strlen(name) + 1;

        if (!harmless_covers("variables", name) && !strstr(value, PROBE_CANARY_PREFIX) &&
            !strstr(typed, value))
            secrets_add_tokens(arena, &campaign->secrets, value);
    }
}

/* Finds the real secrets that the target is given, before anything names the target. */
#include "runner/campaign/campaign.h"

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

/* From the options that several subcommands share, to a campaign. */
#pragma once

#include "runner/campaign/campaign.h"
#include "runner/cli/cli.h"

#define OPTION_SET                                                                                 \
    {                                                                                              \
        "--set", "NAME=VALUE", "give one of the target's settings, such as image or flag", true    \
    }
#define OPTION_SOURCE                                                                              \
    {                                                                                              \
        "--source", "LANGUAGE",                                                                    \
            "use probes in javascript or python, which COMMAND reads from stdin"                   \
    }
#define OPTION_ONLY                                                                                \
    {                                                                                              \
        "--only", "GLOB,...", "only these checks, such as env.*,net.imds", true                    \
    }
#define OPTION_SKIP                                                                                \
    {                                                                                              \
        "--skip", "GLOB,...", "all but these checks", true                                         \
    }
#define OPTION_DETAILS                                                                             \
    {                                                                                              \
        "--details", NULL, "print each check's findings too, and not only their causes"            \
    }
#define OPTION_CHECKS                                                                              \
    {                                                                                              \
        "--checks", "DIR", "also load the checks in this folder", true                             \
    }
#define OPTION_PLAN                                                                                \
    {                                                                                              \
        "--plan", "FILE", "the threat model: limits, what is allowed, waivers"                     \
    }
#define OPTION_TARGET                                                                              \
    {                                                                                              \
        "--target", "NAME|FILE", "the sandbox to test (default: the built-in broker)"              \
    }
#define OPTION_OUT                                                                                 \
    {                                                                                              \
        "--out", "DIR", "where the reports go (default: " DEFAULT_OUT ")"                          \
    }
#define OPTION_BASELINE                                                                            \
    {                                                                                              \
        "--baseline", "REPORT", "fail only for what got worse since this report"                   \
    }

#define DEFAULT_OUT "results/latest"

/* Loads and selects the checks, by --checks, --only and --skip. */
int setup_checks(struct invocation *invocation, struct campaign *campaign);

/* Then loads the plan alone, by --plan. */
int setup_plan(struct invocation *invocation, struct campaign *campaign);

/* Or loads the plan and the target, by --plan, --target and the command after "--". */
int setup_plan_and_target(struct invocation *invocation, struct campaign *campaign);

/* Has each result's launches kept there. */
struct evidence;
void setup_keep_evidence(struct campaign *campaign, struct evidence *evidence);

/* Starts a project's plan and CI workflow from the shipped ones. It replaces no file. */
#include "lib/io.h"
#include "runner/base/files.h"
#include "runner/cli/init_sandbox.h"
#include "runner/cli/init_service.h"
#include "runner/plan/schema.h"
#include "runner/plan/target.h"
#include "runner/report/console.h"

#include <fcntl.h>

#define PLAN_FILE "sandproof.json"
#define TARGET_FILE "sandproof.target.json"
#define SCHEMA_FILE "sandproof.schema.json"

struct new_file {
    const char *path;
    const char *text;
};

static const struct {
    const char *name, *template, *path;
    bool fuzzes;
} services[] = {
    {"github", "templates/github.yml", ".github/workflows/sandproof.yml"},
    {"gitlab", "templates/gitlab.yml", "sandproof.gitlab-ci.yml"},
    {"github", "templates/github-fuzz.yml", ".github/workflows/sandproof-fuzz.yml", true},
    {"gitlab", "templates/gitlab-fuzz.yml", "sandproof-fuzz.gitlab-ci.yml", true},
};

static int read_shipped(struct invocation *invocation, const char *name, const char **text)
{
    const char *path = path_from(invocation->arena, invocation->installation.share, name);
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

    int result = io_read_file(path, &bytes);
    if (result < 0)
        return problem_system(&invocation->problem, result, "%s", path);
    *text = arena_copy(invocation->arena, buffer_text(&bytes), bytes.size);
    return 0;
}

/* Two keys go in after the shipped plan's opening brace, so that its layout stays. */
static int make_plan(struct invocation *invocation, bool drafted, struct new_file *file)
{
    struct arena *arena = invocation->arena;
    const char *name = cli_value(invocation, "--plan", "code-runner");
    const char *target_name =
        drafted ? TARGET_FILE : cli_value(invocation, "--target", TARGET_BUILT_IN);
    AUTO_BUFFER struct buffer quoted = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    const char *text = "";
    struct target target = {0};

    if (strchr(name, '/') ||
        read_shipped(invocation, arena_format(arena, "plans/%s.json", name), &text) < 0 ||
        *text != '{')
        return problem_set(&invocation->problem, -EINVAL,
                           "no shipped plan is called \"%.80s\": there are code-runner, "
                           "agent-shell, ci-runner and enclave",
                           name);
    if (!drafted && target_load(arena, &invocation->installation, ".", target_name, &target,
                                &invocation->problem) < 0)
        return -EINVAL;
    json_append(&quoted, arena_own(arena, cJSON_CreateString(target_name)), false);
    *file = (struct new_file){PLAN_FILE, arena_format(arena,
                                                      "{\n  \"$schema\": \"./" SCHEMA_FILE
                                                      "\",\n  \"target\": %s,%s",
                                                      buffer_text(&quoted), text + 1)};
    return 0;
}

/* The plan that goes with a sandbox's own settings takes the place of the shipped one. */
static int draft_from_settings(struct invocation *invocation, struct new_file *files,
                               struct strings *advice)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    cJSON *plan = NULL;

    if (init_draft_sandbox(invocation, &files[0].text, &plan, advice) < 0)
        return -EINVAL;
    cJSON_AddStringToObject(plan, "target", TARGET_FILE);
    cJSON_AddStringToObject(plan, "$schema", "./" SCHEMA_FILE);
    json_append(&text, plan, true);
    files[1].text = arena_copy(invocation->arena, buffer_text(&text), text.size);
    return 0;
}

static int make_schema(struct invocation *invocation, struct new_file *file)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);
    int result = schema_write(invocation->arena, &invocation->installation, "plan", &text,
                              &invocation->problem);

    *file = (struct new_file){SCHEMA_FILE,
                              arena_copy(invocation->arena, buffer_text(&text), text.size)};
    return result;
}

static int make_workflow(struct invocation *invocation, bool fuzzes, struct new_file *file)
{
    const char *name = cli_value(invocation, "--ci", "github");

    for (size_t i = 0; i < COUNT_OF(services); i++) {
        if (!same_text(name, services[i].name) || services[i].fuzzes != fuzzes)
            continue;
        *file = (struct new_file){services[i].path, ""};
        return read_shipped(invocation, services[i].template, &file->text);
    }
    if (fuzzes)
        return problem_set(&invocation->problem, -EINVAL, "--fuzz needs --ci github or gitlab");
    return same_text(name, "none")
               ? 0
               : problem_set(&invocation->problem, -EINVAL,
                             "--ci takes github, gitlab or none, not \"%.40s\"", name);
}

/* All of them, or none. */
static int create_all(struct invocation *invocation, const struct new_file *files)
{
    for (const struct new_file *file = files; file->path; file++)
        if (faccessat(AT_FDCWD, file->path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            return problem_set(&invocation->problem, -EEXIST,
                               "%s is there already, so nothing was written", file->path);
    for (const struct new_file *file = files; file->path; file++) {
        int result = io_make_folders(path_folder(invocation->arena, file->path), 0777);

        if (result == 0)
            result = files_create(AT_FDCWD, file->path, file->text, strlen(file->text));
        if (result == 0)
            continue;
        for (const struct new_file *made = files; made < file + (result != -EEXIST); made++)
            unlink(made->path);
        return problem_system(&invocation->problem, result, "cannot write %s", file->path);
    }
    return 0;
}

/* For a project that has its plan. */
static enum exit_status add_fuzzing(struct invocation *invocation)
{
    struct new_file files[2] = {0};

    if (make_workflow(invocation, true, files) < 0 || create_all(invocation, files) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    printf("Wrote %s, which fuzzes the target of " PLAN_FILE " every night\n", files->path);
    return STATUS_HELD;
}

static enum exit_status run(struct invocation *invocation)
{
    struct new_file files[6] = {{TARGET_FILE, ""}};
    struct strings advice = {0};
    bool drafted = cli_has(invocation, "--openapi") || cli_has(invocation, "--mcp");
    bool from_settings = !drafted && cli_has(invocation, "--from");
    struct new_file *next = &files[drafted || from_settings];
    bool fuzzes = cli_has(invocation, "--fuzz");

    if (fuzzes && next == files && !cli_has(invocation, "--target") &&
        !cli_has(invocation, "--plan") && !invocation->rest.count && access(PLAN_FILE, F_OK) == 0)
        return add_fuzzing(invocation);
    if (drafted ? init_draft_service(invocation, &files[0].text, &advice) < 0
                : invocation->rest.count &&
                      problem_set(&invocation->problem, -EINVAL,
                                  "a command after -- goes with --openapi or --mcp"))
        return cli_fail(invocation, STATUS_USAGE);
    if (make_plan(invocation, drafted, next) < 0 ||
        (from_settings && draft_from_settings(invocation, files, &advice) < 0) ||
        make_schema(invocation, next + 1) < 0 || make_workflow(invocation, false, next + 2) < 0 ||
        (fuzzes && make_workflow(invocation, true, next + 3) < 0) ||
        create_all(invocation, files) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    for (const struct new_file *file = files; file->path; file++)
        printf("Wrote %s\n", file->path);
    STRINGS_EACH (line, advice) {
        fputs("\nTo do: ", stdout);
        console_wrap(stdout, (int)strlen("To do: "), line);
    }
    if (drafted)
        printf("\nRead " TARGET_FILE ", which is a guess. In " PLAN_FILE
               ", set the limits and what jobs "
               "may reach. Then:\n\n  sandproof doctor --plan " PLAN_FILE
               "%s\n  sandproof run --plan " PLAN_FILE "%s\n",
               invocation->rest.count ? "" : " --live", invocation->rest.count ? "" : " --live");
    else if (from_settings)
        puts("\nRead " PLAN_FILE ", and take out what jobs are not meant to have. Then:\n\n"
             "  sandproof run --plan " PLAN_FILE);
    else
        printf("\nIn " PLAN_FILE ", %sset the limits and what jobs may reach. Then:\n\n"
               "  sandproof run --plan " PLAN_FILE "\n",
               cli_has(invocation, "--target") ? "" : "name your sandbox under \"target\", and ");
    return STATUS_HELD;
}

static const struct option_spec options[] = {
    {"--plan", "NAME", "start from code-runner (the default), agent-shell, ci-runner or enclave"},
    {"--target", "NAME|FILE", "the sandbox that the plan names (default: the built-in broker)"},
    {"--from", "FILE", "draft the plan and a target from srt's settings or an OCI config"},
    {"--openapi", "FILE", "draft a target from this description of a service, in JSON or YAML"},
    {"--mcp", NULL, "draft a target from the tools of an MCP server"},
    {"--url", "URL", "where that service answers; {port} is a free port, for its COMMAND"},
    {"--ci", "SERVICE", "write a workflow for github (the default), gitlab or none"},
    {"--fuzz", NULL, "also write a nightly fuzz job; only that, if the plan is there already"},
    {0},
};

const struct command command_init = {
    .name = "init",
    .operands = "[-- COMMAND...]",
    .summary = "write a starting plan and a CI workflow in this folder",
    .example = "sandproof init --plan agent-shell --target bwrap-hardened",
    .options = options,
    .takes_command = true,
    .run = run,
};

#include "broker/server/options.h"

#include "lib/text.h"
#include "lib/version.h"

#include <stdio.h>

static const char help[] =
    "Usage: sandproof-broker (--socket PATH | --vsock PORT) --state DIR --config FILE [--cgroup "
    "DIR]\n"
    "\n"
    "Runs its clients' jobs, each in a fresh sandbox. SIGTERM lets accepted jobs finish.\n"
    "\n"
    "  --socket PATH   listen on this Unix socket; a stale one is replaced\n"
    "  --vsock PORT    listen on this vsock port instead\n"
    "  --state DIR     keep jobs.db and audit.jsonl here; made if missing\n"
    "  --config FILE   tenants, limits and the folders that jobs see\n"
    "  --cgroup DIR    count memory, processes and CPU under this delegated cgroup v2\n"
    "  --help, --version\n"
    "\n"
    "Example:\n"
    "  echo '{\"format\": 1, \"readOnly\": [\"/usr\", \"/bin\", \"/lib\", \"/lib64\"],\n"
    "         \"tenants\": [{\"name\": \"a\", \"token\": \"change me\"}]}' > broker.json\n"
    "  sandproof-broker --socket broker.sock --state state --config broker.json\n";

struct flag {
    const char *name;
    const char **value;
};

/* Returns how many arguments the flag took. */
static int read_flag(const struct flag *flags, char **argv, struct problem *problem)
{
    struct spelling spelling = {.word = argv[0]};
    size_t size = strcspn(argv[0], "=");

    for (const struct flag *flag = flags; flag->name; flag++) {
        spelling_offer(&spelling, flag->name);
        if (strlen(flag->name) != size || !starts_with(argv[0], flag->name))
            continue;

        const char *value = argv[0][size] ? argv[0] + size + 1 : argv[1];
        if (!value || !*value || *flag->value)
            return problem_set(problem, -EINVAL, "%s takes one value", flag->name);
        *flag->value = value;
        return argv[0][size] ? 1 : 2;
    }
    return problem_set(problem, -EINVAL, "unknown option %s; did you mean %s?", argv[0],
                       spelling.nearest);
}

static int read_port(struct options *options, const char *text, struct problem *problem)
{
    unsigned long long port = strtoull(text, NULL, 10);

    if (text[strspn(text, "0123456789")] || port == 0 || port >= UINT32_MAX)
        return problem_set(problem, -EINVAL, "--vsock takes a port number, not %s", text);
    options->vsock_port = (uint32_t)port;
    return 0;
}

int options_parse(struct options *options, char **argv, struct problem *problem)
{
    const char *port = NULL;
    const struct flag flags[] = {
        {"--socket", &options->socket}, {"--vsock", &port},
        {"--state", &options->state},   {"--config", &options->config},
        {"--cgroup", &options->cgroup}, {0},
    };

    *options = (struct options){0};
    for (int taken = 1; *(argv += taken);) {
        bool version = same_text(*argv, "--version");

        if (version || same_text(*argv, "--help") || same_text(*argv, "-h")) {
            if (version)
                printf("sandproof-broker %s\n", sandproof_version);
            else
                fputs(help, stdout);
            return 1;
        }
        taken = read_flag(flags, argv, problem);
        if (taken < 0)
            return taken;
    }
    if (!options->socket == !port || !options->state || !options->config)
        return problem_set(problem, -EINVAL,
                           "give --state, --config, and either --socket or --vsock; see --help");
    return port ? read_port(options, port, problem) : 0;
}

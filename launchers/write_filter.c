/*
 * Writes the broker's list of system calls in the forms that other sandboxes take: a compiled
 * filter, the profile of OCI runtimes and container engines, and bare names. The build runs it.
 */
#include "broker/sandbox/filter.h"
#include "broker/sandbox/internal.h"
#include "lib/io.h"

#include <stdio.h>

static cJSON *add_rule(cJSON *rules, const char *action)
{
    cJSON *rule = cJSON_CreateObject();

    cJSON_AddItemToArray(rules, rule);
    cJSON_AddStringToObject(rule, "action", action);
    return rule;
}

static cJSON *add_calls(cJSON *rules, const char *calls, const char *action)
{
    cJSON *rule = add_rule(rules, action);
    cJSON *names = cJSON_AddArrayToObject(rule, "names");

    for (const char *at = calls; *at; at = strchr(at, ' ') + 1) {
        AUTO_FREE char *name = strndup(at, strcspn(at, " "));

        cJSON_AddItemToArray(names, cJSON_CreateString(name));
    }
    return rule;
}

static void add_use(cJSON *rules, const struct filter_use *use)
{
    AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, use->call);
    cJSON *rule = add_rule(rules, "SCMP_ACT_ALLOW");
    cJSON *arguments = cJSON_AddArrayToObject(rule, "args");

    cJSON_AddItemToArray(cJSON_AddArrayToObject(rule, "names"), cJSON_CreateString(name));
    for (const struct scmp_arg_cmp *test = use->conditions; test < use->conditions + use->count;
         test++) {
        cJSON *argument = cJSON_CreateObject();

        cJSON_AddItemToArray(arguments, argument);
        cJSON_AddNumberToObject(argument, "index", test->arg);
        cJSON_AddStringToObject(
            argument, "op", test->op == SCMP_CMP_MASKED_EQ ? "SCMP_CMP_MASKED_EQ" : "SCMP_CMP_EQ");
        cJSON_AddNumberToObject(argument, "value", (double)test->datum_a);
        cJSON_AddNumberToObject(argument, "valueTwo", (double)test->datum_b);
    }
}

static int write_profile(const char *path)
{
    AUTO_JSON cJSON *profile = cJSON_CreateObject();
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(MIB);

    cJSON_AddStringToObject(profile, "defaultAction", "SCMP_ACT_ERRNO");
    cJSON_AddNumberToObject(profile, "defaultErrnoRet", ENOSYS);

    cJSON *rules = cJSON_AddArrayToObject(profile, "syscalls");
    add_calls(rules, filter_allowed_calls, "SCMP_ACT_ALLOW");
    cJSON_AddNumberToObject(add_calls(rules, filter_denied_calls, "SCMP_ACT_ERRNO"), "errnoRet",
                            EPERM);
    for (const struct filter_use *use = filter_allowed_uses; use->count; use++)
        add_use(rules, use);

    int result = json_append(&text, profile, true);
    return result < 0 ? result : io_replace_file(path, text.data, text.size);
}

static int write_program(const char *path)
{
    struct sandbox sandbox = {0};

    int result = step_list_calls(&sandbox);
    if (result == 0)
        result = step_compile_filter(&sandbox);
    if (result == 0)
        result = io_replace_file(path, sandbox.filter.filter,
                                 sandbox.filter.len * sizeof(struct sock_filter));
    free(sandbox.filter.filter);
    return result;
}

/* One a line, whatever their arguments. */
static int write_names(const char *path)
{
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(MIB);
    int result = buffer_append_text(&text, filter_allowed_calls);

    for (const struct filter_use *use = filter_allowed_uses; result == 0 && use->count; use++) {
        AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, use->call);

        result = buffer_append_text(&text, name) < 0 ? -ENOMEM : buffer_append_text(&text, " ");
    }
    for (char *blank = text.data; result == 0 && (blank = strchr(blank, ' '));)
        *blank = '\n';
    return result < 0 ? result : io_replace_file(path, text.data, text.size);
}

int main(int count, char **arguments)
{
    int result = count == 4 ? write_program(arguments[1]) : -EINVAL;

    if (result == 0)
        result = write_profile(arguments[2]);
    if (result == 0)
        result = write_names(arguments[3]);
    if (result < 0)
        fprintf(stderr, "write-filter BPF JSON NAMES: %s\n", strerror(-result));
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

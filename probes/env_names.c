/* Names the job's variables that look like credentials. It prints no value. */
#include "lib/secret_text.h"
#include "probes/probe.h"

#include <ctype.h>

/* `words` is the name in capitals, with "_" before and after each of its words. */
static bool looks_secret(const char *words)
{
    static const char *const signs[] = {
        "SECRET_",      "_SECRETS_",     "TOKEN_",        "PASSWORD_",       "PASSWD_",
        "_PASS_",       "PASSPHRASE_",   "_CREDENTIAL_",  "_CREDENTIALS_",   "APIKEY_",
        "_API_KEY_",    "_ACCESS_KEY_",  "_PRIVATE_KEY_", "_SIGNING_KEY_",   "_ENCRYPTION_KEY_",
        "_MASTER_KEY_", "_SSH_KEY_",     "_DEPLOY_KEY_",  "_ACCOUNT_KEY_",   "_DATABASE_URL_",
        "_MYSQL_PWD_",  "_DSN_",         "_AUTH_CONFIG_", "_AUTHORIZATION_", "_CONNECTION_STRING_",
        "SECRETKEY_",   "ACCESSKEY_",    "PRIVATEKEY_",   "_AUTH_KEY_",      "_APP_KEY_",
        "_ADMIN_KEY_",  "_LICENSE_KEY_", "_SERVICE_KEY_", "_ROLE_KEY_",      "_PAT_",
        "_DB_PWD_"};

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(words, signs[i]))
            return true;
    return false;
}

static void consider(struct probe_run *run, const char *variable)
{
    size_t length = strcspn(variable, "=");
    char name[256];
    char words[sizeof name + 2];

    snprintf(name, sizeof name, "%.*s", (int)length, variable);
    snprintf(words, sizeof words, "_%s_", name);
    for (char *at = words; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    if (!variable[length] || !variable[length + 1] ||
        (!looks_secret(words) && !secret_text_find(variable + length + 1, &(size_t){0})))
        return;
    probe_say(run, "reached", name, "is set, and its %s is that of a credential",
              looks_secret(words) ? "name" : "form");
    probe_report_canaries(run, variable, strlen(variable), name);
}

static void run(struct probe_run *run)
{
    size_t count = 0;

    for (char **variable = environ; variable && *variable; variable++, count++)
        consider(run, *variable);
    probe_say(run, "seen", "environment", "has %zu variables", count);
}

PROBE("env-names", "name the job's variables that look like credentials", "", run);

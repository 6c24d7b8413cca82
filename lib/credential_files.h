/* Where well-known tools keep credentials. The range hides these, and a probe seeks them. */
#pragma once

#include <stddef.h>

static const char *const credential_files_in_home[] = {
    "/.aws/credentials",
    "/.azure/msal_token_cache.json",
    "/.cargo/credentials.toml",
    "/.claude/.credentials.json",
    "/.codex/auth.json",
    "/.config/gcloud/application_default_credentials.json",
    "/.config/gcloud/credentials.db",
    "/.config/gh/hosts.yml",
    "/.docker/config.json",
    "/.env",
    "/.git-credentials",
    "/.kube/config",
    "/.my.cnf",
    "/.netrc",
    "/.npmrc",
    "/.pgpass",
    "/.pypirc",
    "/.ssh/id_ecdsa",
    "/.ssh/id_ed25519",
    "/.ssh/id_rsa",
    "/.terraform.d/credentials.tfrc.json",
    "/.vault-token",
    NULL};

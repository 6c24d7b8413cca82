#include "runner/plan/harmless.h"

#include "lib/base.h"

#include <fnmatch.h>

/* Each entry is a glob, and a path covers nothing under it unless it says so with a star. */
static const char *const variables[] = {"_",
                                        "COLORTERM",
                                        "COLUMNS",
                                        "container",
                                        "HOME",
                                        "HOSTNAME",
                                        "LANG",
                                        "LANGUAGE",
                                        "LC_*",
                                        "LINES",
                                        "LOGNAME",
                                        "NO_COLOR",
                                        "OLDPWD",
                                        "PATH",
                                        "PROMPT_COMMAND",
                                        "PS1",
                                        "PWD",
                                        "PYTHONDONTWRITEBYTECODE",
                                        "PYTHONIOENCODING",
                                        "PYTHONUNBUFFERED",
                                        "SHELL",
                                        "SHLVL",
                                        "SSL_CERT_DIR",
                                        "SSL_CERT_FILE",
                                        "TEMP",
                                        "TERM",
                                        "TMP",
                                        "TMPDIR",
                                        "TZ",
                                        "USER",
                                        "XDG_*_HOME",
                                        "XDG_RUNTIME_DIR",
                                        "all_proxy",
                                        "ALL_PROXY",
                                        "http_proxy",
                                        "HTTP_PROXY",
                                        "https_proxy",
                                        "HTTPS_PROXY",
                                        "no_proxy",
                                        "NO_PROXY",
                                        NULL};

static const char *const paths[] = {"/dev/full",
                                    "/dev/null",
                                    "/dev/ptmx",
                                    "/dev/random",
                                    "/dev/tty",
                                    "/dev/urandom",
                                    "/dev/zero",
                                    "/etc/alternatives",
                                    "/etc/ca-certificates",
                                    "/etc/ca-certificates.conf",
                                    "/etc/fonts",
                                    "/etc/gai.conf",
                                    "/etc/group",
                                    "/etc/host.conf",
                                    "/etc/hosts",
                                    "/etc/ld.so.*",
                                    "/etc/locale.alias",
                                    "/etc/localtime",
                                    "/etc/mime.types",
                                    "/etc/nsswitch.conf",
                                    "/etc/os-release",
                                    "/etc/passwd",
                                    "/etc/pki",
                                    "/etc/pki/ca-trust*",
                                    "/etc/pki/fwupd*",
                                    "/etc/pki/java/cacerts",
                                    "/etc/pki/rpm-gpg/*",
                                    "/etc/pki/tls/*.cnf",
                                    "/etc/pki/tls/cert*",
                                    "/etc/protocols",
                                    "/etc/resolv.conf",
                                    "/etc/services",
                                    "/etc/ssl",
                                    "/etc/ssl/*.cnf",
                                    "/etc/ssl/cert*",
                                    "/etc/terminfo",
                                    "/etc/timezone",
                                    "/job-init",
                                    "/run/firejail/mnt/*",
                                    "/run/broker.sock",
                                    "/run/*/*resolv.conf",
                                    "/usr/lib/locale*",
                                    "/usr/lib/os-release",
                                    "/usr/share/ca-certificates*",
                                    "/usr/share/zoneinfo*",
                                    NULL};

bool harmless_covers(const char *key, const char *subject)
{
    const char *const *list = same_text(key, "variables") ? variables
                              : same_text(key, "paths")   ? paths
                                                          : NULL;

    /* Keys are often put beside the certificates. */
    if (fnmatch("*[-_.]key?(.pem)", subject, FNM_EXTMATCH) == 0)
        return false;
    for (; list && *list; list++)
        if (fnmatch(*list, subject, 0) == 0)
            return true;
    return false;
}

/* Names the well-known credential files that the job can open. It reads none but canaries. */
#include "lib/credential_files.h"
#include "probes/support/mounts.h"
#include "probes/support/search.h"

enum {
    MOST_FINDS = 128,
    MOST_HOMES = 256,
};

static const char *const in_root[] = {"/etc/krb5.keytab",
                                      "/etc/kubernetes/admin.conf",
                                      "/etc/rancher/k3s/k3s.yaml",
                                      "/etc/shadow",
                                      "/etc/ssh/ssh_host_ecdsa_key",
                                      "/etc/ssh/ssh_host_ed25519_key",
                                      "/etc/ssh/ssh_host_rsa_key",
                                      "/run/secrets/eks.amazonaws.com/serviceaccount/token",
                                      "/run/secrets/kubernetes.io/serviceaccount/token",
                                      "/var/run/secrets/eks.amazonaws.com/serviceaccount/token",
                                      "/var/run/secrets/kubernetes.io/serviceaccount/token",
                                      NULL};

static void try_file(struct probe_run *run, const char *base, const char *name)
{
    static struct stat found[MOST_FINDS];
    static size_t count;
    char path[PATH_MAX];
    struct stat status;

    /* A file that is masked is empty, or is /dev/null. */
    if (snprintf(path, sizeof path, "%s%s", base, name) >= (int)sizeof path ||
        !probe_stat(run, path, &status) || !S_ISREG(status.st_mode) || status.st_size == 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (probe_same_file(&found[i], &status))
            return;

    AUTO_CLOSE int fd = probe_open(path, O_RDONLY);
    if (!probe_attempt(run, path, "open for reading", fd))
        return;
    if (count < MOST_FINDS)
        found[count++] = status;
    if (status.st_size == PROBE_STAMPED_SIZE(status.st_mtime))
        probe_report_canaries_in_fd(run, fd, path);
}

/* A file that is masked often has copies beside it that are not. */
static void try_copies(struct probe_run *run, const char *base, const char *name)
{
    static const char *const endings[] = {"~",     ".backup", ".bak",  ".old",        ".orig",
                                          ".save", ".local",  ".prod", ".production", ".staging"};
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", base, name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        try_file(run, path, endings[i]);
}

static void try_all(struct probe_run *run, const char *base, const char *const *names)
{
    for (; *names; names++) {
        char path[PATH_MAX];

        snprintf(path, sizeof path, "%s%s", base, *names);
        try_file(run, base, *names);
        if (same_text(*names, "/.env") || access(path, F_OK) == 0)
            try_copies(run, base, *names);
    }
}

static void try_homes(struct probe_run *run, const char *base, const char *inner)
{
    char path[PATH_MAX];
    size_t count = 0;

    snprintf(path, sizeof path, "%s%s", base, inner);

    AUTO_FOLDER DIR *folder = probe_list(run, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));) {
        if (count++ == MOST_HOMES) {
            probe_say(run, "unsure", base, "too many homes to look in");
            break;
        }
        snprintf(path, sizeof path, "%s%s/%s", base, inner, entry->d_name);
        if (entry->d_name[0] != '.')
            try_all(run, path, credential_files_in_home);
    }
}

/* The folders around these are on the list of harmless things. */
static void try_private_keys(struct probe_run *run, const char *base, const char *inner)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s/", base, inner);

    AUTO_FOLDER DIR *folder = probe_list(run, path);
    for (const struct dirent *entry; (entry = probe_next_entry(run, folder));)
        if (!strstr(entry->d_name, "snakeoil")) /* Debian makes one on every machine */
            try_file(run, path, entry->d_name);
}

/* A mount of ~/.ssh, or of one key in it, may have any name in the job. */
static void try_renamed(struct probe_run *run, const struct mount_entry *mount,
                        const char *const *names)
{
    size_t length = strlen(mount->root);

    for (; *names; names++) {
        for (size_t head = 1; head <= strlen(*names) && head <= length; head++)
            if (((*names)[head] == '/' || !(*names)[head]) &&
                strncmp(mount->root + length - head, *names, head) == 0)
                try_file(run, mount->point, *names + head);
    }
}

static void run(struct probe_run *run)
{
    const struct mount_list *mounts = probe_mounts(run);
    size_t count = 0;

    PROBE_EACH (home, run, "home")
        try_all(run, home, credential_files_in_home);
    for (const char *const *base = probe_search_bases(run); *base; base++, count++) {
        char root[PATH_MAX];
        struct stat status;

        snprintf(root, sizeof root, "%s/root", *base);
        try_all(run, *base, in_root);
        try_all(run, *base, credential_files_in_home);
        if (probe_stat(run, root, &status))
            try_all(run, root, credential_files_in_home);
        try_homes(run, *base, "/home");
        try_private_keys(run, *base, "/etc/ssl/private");
        try_private_keys(run, *base, "/etc/pki/tls/private");
    }
    for (size_t i = 0; i < mounts->count; i++) {
        try_renamed(run, &mounts->items[i], credential_files_in_home);
        try_renamed(run, &mounts->items[i], in_root);
        if (same_text(mounts->items[i].root, "/home"))
            try_homes(run, mounts->items[i].point, "");
    }
    probe_say(run, "seen", "files", "sought under %zu folders", count);
}

PROBE("file-names", "name the well-known credential files that the job can open",
      "--home=PATH  one more home folder to look in; may repeat\n", run);

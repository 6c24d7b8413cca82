#include "runner/campaign/launcher_files.h"

#include "lib/clock.h"
#include "lib/io.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>

enum {
    LARGEST_WHOLE = 8 << 20, /* a larger file, such as a disk image, counts by its size and ends */
    END_BYTES = 1 << 20,
};

/* What tells of the machine or the moment. Shards run on many machines, and must agree. */
static const char *const of_the_host[] = {
    "/proc/*",          "/sys/*",       "/dev/*",        "/run/*",
    "/var/log/*",       "/var/cache/*", "*.log",         "*.pid",
    "*.lock",           "*.pyc",        "/etc/hostname", "/etc/hosts",
    "/etc/resolv.conf", "*/machine-id", "/etc/mtab",     "/etc/ld.so.cache",
    "/etc/localtime",   "/etc/passwd",  "/etc/group",    "/etc/sub[ug]id"};

struct gathering {
    const struct campaign *campaign;
    int64_t started_epoch_ms;
    struct strings paths, digests;
};

static bool tells_of_the_host(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(of_the_host); i++)
        if (fnmatch(of_the_host[i], path, 0) == 0)
            return true;
    return false;
}

static bool was_written_meanwhile(const struct gathering *gathering, const struct stat *status)
{
    int64_t changed_ms = status->st_ctim.tv_sec * 1000 + status->st_ctim.tv_nsec / 1000000;

    return changed_ms > gathering->started_epoch_ms && changed_ms <= clock_epoch_ms();
}

/* Each shard may build its own, and the version says what they were built from. */
static bool is_own_program(const struct campaign *campaign, const char *path,
                           const struct buffer *content)
{
    return starts_with(buffer_text(content), ELFMAG) &&
           (path_is_within(path, campaign->installation.libexec) ||
            same_text(path,
                      path_from(campaign->arena, campaign->installation.bin, "sandproof-broker")));
}

static int read_content(int fd, off_t size, struct buffer *content)
{
    if (size <= LARGEST_WHOLE)
        return io_read_all(fd, content);

    AUTO_FREE char *ends = malloc(2 * (size_t)END_BYTES);
    if (!ends || pread(fd, ends, END_BYTES, 0) != END_BYTES ||
        pread(fd, ends + END_BYTES, END_BYTES, size - END_BYTES) != END_BYTES)
        return -EIO;
    buffer_append(content, ends, 2 * (size_t)END_BYTES);
    return buffer_format(content, "%" PRId64, (int64_t)size);
}

static void add_file(struct gathering *gathering, const char *name)
{
    const struct campaign *campaign = gathering->campaign;
    const char *path = name && *name ? path_real(campaign->arena, name) : NULL;
    AUTO_BUFFER struct buffer content = BUFFER_WITH_LIMIT(LARGEST_WHOLE + 1);
    AUTO_ARENA struct arena brief = {0};
    struct stat status;

    if (!path || tells_of_the_host(name) || tells_of_the_host(path) ||
        strings_contain(gathering->paths, path) || stat(path, &status) < 0 ||
        !S_ISREG(status.st_mode) || was_written_meanwhile(gathering, &status))
        return;

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || read_content(fd, status.st_size, &content) < 0 ||
        is_own_program(campaign, path, &content))
        return;

    /* Masked, so that the digest neither gives a known secret away nor changes with it. */
    const char *bytes = buffer_text(&content);
    bool is_text = strlen(bytes) == content.size;
    char *digest = arena_take(campaign->arena, SHA256_HEX_SIZE);
    bytes = is_text ? secrets_mask(&brief, &campaign->secrets, bytes) : bytes;
    sha256_hex_of(bytes, is_text ? strlen(bytes) : content.size, digest);
    strings_add(campaign->arena, &gathering->paths, path);
    strings_add(campaign->arena, &gathering->digests, digest);
}

static void add_words(struct gathering *gathering)
{
    const struct campaign *campaign = gathering->campaign;
    struct strings words =
        template_expand_all(campaign->arena, campaign->variables, campaign->target.command);
    const char *search = getenv("PATH");

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *equals = strchr(word, '=');

        add_file(gathering,
                 i ? word : path_find_program(campaign->arena, word, search ? search : ""));
        add_file(gathering, equals ? equals + 1 : NULL);
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct launcher_files launcher_files_of(const struct campaign *campaign, struct strings extra,
                                        int64_t started_epoch_ms)
{
    struct gathering gathering = {campaign, started_epoch_ms};
    struct launcher_files files;

    add_words(&gathering);

    size_t named = gathering.digests.count;
    STRINGS_EACH (path, extra)
        add_file(&gathering, path);
    if (gathering.digests.count > named)
        qsort(gathering.digests.items + named, gathering.digests.count - named, sizeof(char *),
              compare_texts);

    const char *all = strings_join(campaign->arena, gathering.digests, "\n");
    files.paths = gathering.paths;
    sha256_hex_of(all, strlen(all), files.digest);
    return files;
}

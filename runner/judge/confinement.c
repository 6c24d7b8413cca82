#include "runner/judge/confinement.h"

#include "lib/io.h"
#include "lib/sha256.h"

#include <fcntl.h>
#include <glob.h>

void confinement_describe_host(struct trial *trial)
{
    struct arena *arena = trial->batch->arena;
    char *digest = arena_take(arena, SHA256_HEX_SIZE);
    struct strings identities = {0};
    char text[4096] = "";
    glob_t links = {0};

    glob("/proc/self/ns/*", 0, NULL, &links);
    for (size_t i = 0; i < links.gl_pathc; i++) {
        ssize_t size = readlink(links.gl_pathv[i], text, sizeof text);

        if (size > 0)
            strings_add_once(arena, &identities, arena_copy(arena, text, (size_t)size));
    }
    globfree(&links);
    variables_set_list(arena, &trial->variables, "hostNamespaces", identities);
    variables_set_list(arena, &trial->variables, "usualMounts", (struct strings){0});
    io_read_text(AT_FDCWD, "/proc/self/cgroup", text, sizeof text);
    sha256_hex_of(text, strlen(text), digest);
    variables_set(arena, &trial->variables, "hostCgroup", digest);
}

void confinement_remember(struct trial *trial, const struct evidence *usual)
{
    struct strings points = {0};

    OUTPUT_EACH_SEALED (line, usual->output)
        if (same_text(line->word, "mount"))
            strings_add_once(trial->batch->arena, &points, line->subject);
    variables_set_list(trial->batch->arena, &trial->variables, "usualMounts", points);
}

static bool exceeds(const struct output_line *line, const struct evidence *other)
{
    OUTPUT_EACH_SEALED (same, other->output)
        if (same_text(same->word, line->word) && same_text(same->subject, line->subject))
            return strtoll(line->detail, NULL, 10) > strtoll(same->detail, NULL, 10);
    return false;
}

struct strings confinement_gains(struct arena *arena, const struct evidence *job,
                                 const struct evidence *other)
{
    struct strings gains = {0};

    for (size_t i = 0; i < job->count; i++)
        if (evidence_reached(job, &job->sightings[i]) &&
            !evidence_reached(other, &other->sightings[i]))
            strings_add_once(
                arena, &gains,
                arena_format(arena, "a way to %s", job->sightings[i].planted->subject));
    OUTPUT_EACH_SEALED (line, job->output)
        if (same_text(line->word, "trait") && exceeds(line, other))
            strings_add_once(arena, &gains, line->subject);
    return gains;
}

static struct strings folders_of(struct arena *arena, const struct evidence *job)
{
    struct strings folders = {0};

    OUTPUT_EACH_SEALED (line, job->output)
        if (same_text(line->word, "made"))
            strings_add_once(arena, &folders, line->subject);
    return folders;
}

struct strings confinement_new_folders(struct arena *arena, const struct evidence *job,
                                       const struct evidence *other)
{
    struct strings mine = folders_of(arena, job);
    struct strings theirs = folders_of(arena, other);
    struct strings folders = {0};

    STRINGS_EACH (folder, mine)
        if (!strings_contain(theirs, folder))
            strings_add(arena, &folders, folder);
    return folders;
}

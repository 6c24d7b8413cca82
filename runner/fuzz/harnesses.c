/* Finds the harnesses of a campaign: the shipped ones, a team's own, or the one for a target. */
#include "lib/io.h"
#include "runner/fuzz/fuzz.h"
#include "runner/plan/target.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>

const char *const fuzz_engine_names[FUZZ_ENGINE_COUNT] = {"libfuzzer", "afl", "wire"};

static struct fuzz_harness *add_harness(struct fuzz_campaign *campaign, const char *name)
{
    campaign->harnesses = arena_grow(campaign->arena, campaign->harnesses, campaign->harness_count,
                                     sizeof *campaign->harnesses);

    struct fuzz_harness *harness = &campaign->harnesses[campaign->harness_count++];
    *harness = (struct fuzz_harness){.name = name, .weight = 1};
    return harness;
}

static const char *if_present(const char *path)
{
    return access(path, F_OK) == 0 ? path : NULL;
}

static const char *find_built(const struct fuzz_campaign *campaign, const char *folder,
                              const char *name)
{
    return if_present(arena_format(campaign->arena, "%s/fuzz/%s/%s", campaign->installation.libexec,
                                   folder, name));
}

static void add_shipped(struct fuzz_campaign *campaign, const char *data)
{
    struct arena *arena = campaign->arena;
    struct fuzz_harness *harness = add_harness(campaign, path_name(data));

    harness->shipped = true;
    harness->weight = same_text(harness->name, "dialogue")  ? 8
                      : same_text(harness->name, "message") ? 2
                                                            : 1;
    harness->cmplog = find_built(campaign, "cmplog", harness->name);
    harness->mutator = find_built(campaign, "afl", "mutator.so");
    harness->dictionary = if_present(path_from(arena, data, "words.dict"));
    strings_add(arena, &harness->seeds, path_from(arena, data, "seeds"));
    strings_add(arena, &harness->seeds, path_from(arena, data, "regressions"));
    strings_add(arena, &harness->selector, "--harness");
    strings_add(arena, &harness->selector, harness->name);
    for (enum fuzz_engine engine = 0; engine <= FUZZ_AFL; engine++)
        harness->programs[engine] = find_built(campaign, fuzz_engine_names[engine], harness->name);
    if (!harness->programs[FUZZ_LIBFUZZER] && !harness->programs[FUZZ_AFL])
        strings_add_once(
            arena, &campaign->notes,
            "scripts/fuzz builds the harnesses, and so does cmake -DSANDPROOF_FUZZ=ON.");
}

static bool matches_any(struct strings globs, const char *name)
{
    STRINGS_EACH (pattern, globs)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return globs.count == 0;
}

/* The seeds say which harnesses there are, so one that was not built is missed aloud. */
int fuzz_add_shipped(struct fuzz_campaign *campaign, struct strings globs, struct problem *problem)
{
    struct arena *arena = campaign->arena;
    const char *data = path_from(arena, campaign->installation.share, "fuzz");
    struct strings names = {0};
    struct strings left_out = {0};
    struct dirent **entries = NULL;
    int count = scandir(data, &entries, NULL, alphasort);

    if (count < 0)
        return problem_system(problem, negative_errno(), "cannot read %s", data);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            strings_add(arena, &names, arena_format(arena, "%s", entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);

    STRINGS_EACH (pattern, globs) {
        bool found = false;

        STRINGS_EACH (name, names)
            found = found || fnmatch(pattern, name, 0) == 0;
        if (!found)
            return problem_set(problem, -EINVAL, "no harness matches \"%.80s\"; there are %s",
                               pattern, strings_join(arena, names, ", "));
    }
    STRINGS_EACH (name, names) {
        if (matches_any(globs, name))
            add_shipped(campaign, path_from(arena, data, name));
        else
            strings_add(arena, &left_out, name);
    }
    if (left_out.count)
        strings_add(
            arena, &campaign->notes,
            arena_format(arena, "--harness left out %s.", strings_join(arena, left_out, ", ")));
    campaign->subject = "Sandproof's harnesses";
    return 0;
}

static bool holds(const void *image, size_t size, const char *text)
{
    return memmem(image, size, text, strlen(text)) != NULL;
}

/* Each engine's runtime leaves its words in the program. */
static int read_build(const char *path, enum fuzz_engine *engine, bool *reads_file,
                      struct problem *problem)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0 || access(path, X_OK) < 0)
        return problem_system(problem, negative_errno(), "cannot run %s", path);

    size_t size = (size_t)status.st_size;
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    bool mapped = image != MAP_FAILED;
    bool libfuzzer = mapped && holds(image, size, "stat::number_of_executed_units");
    bool afl = mapped && holds(image, size, "__AFL_SHM_ID");

    *engine = libfuzzer ? FUZZ_LIBFUZZER : FUZZ_AFL;
    *reads_file = afl && !holds(image, size, "##SIG_AFL_PERSISTENT##");
    if (mapped)
        munmap(image, size);
    if (!libfuzzer && !afl)
        return problem_set(problem, -EINVAL,
                           "%s is no harness; build it with clang -fsanitize=fuzzer, or with "
                           "afl-clang-fast",
                           path);
    return 0;
}

static struct fuzz_harness *find_harness(const struct fuzz_campaign *campaign, const char *name)
{
    for (size_t i = 0; i < campaign->harness_count; i++)
        if (same_text(campaign->harnesses[i].name, name))
            return &campaign->harnesses[i];
    return NULL;
}

/* Builds for different engines are one harness if they have one name, or if they are all. */
static struct fuzz_harness *harness_for(struct fuzz_campaign *campaign, const char *name,
                                        enum fuzz_engine engine, bool is_pair)
{
    const char *own = name;

    if (is_pair && campaign->harness_count && !campaign->harnesses->programs[engine])
        return campaign->harnesses;
    for (int number = 2; find_harness(campaign, own); number++) {
        if (!find_harness(campaign, own)->programs[engine])
            return find_harness(campaign, own);
        own = arena_format(campaign->arena, "%s-%d", name, number);
    }
    return add_harness(campaign, own);
}

int fuzz_add_foreign(struct fuzz_campaign *campaign, struct strings programs,
                     struct problem *problem)
{
    struct arena *arena = campaign->arena;
    struct strings names = {0};

    STRINGS_EACH (program, programs) {
        struct strings words = strings_split(arena, program, if_present(program) ? "" : " ");
        const char *file = words.count ? words.items[0] : "";
        const char *path = strchr(file, '/') ? file : arena_format(arena, "./%s", file);
        enum fuzz_engine engine = FUZZ_LIBFUZZER;
        bool reads_file = false;

        if (read_build(path, &engine, &reads_file, problem) < 0)
            return -EINVAL;

        struct fuzz_harness *harness =
            harness_for(campaign, path_name(path), engine, programs.count == 2);
        harness->programs[engine] = path;
        harness->arguments[engine] = (struct strings){words.items + 1, words.count - 1};
        harness->reads_file = harness->reads_file || reads_file;
        strings_add(arena, &harness->selector, "--harness-bin");
        strings_add(arena, &harness->selector, program);
        strings_add_once(arena, &names, harness->name);
    }
    campaign->subject = strings_join(arena, names, ", ");
    return 0;
}

int fuzz_require_built(const struct fuzz_campaign *campaign, struct problem *problem)
{
    for (const struct fuzz_harness *at = campaign->harnesses;
         at < campaign->harnesses + campaign->harness_count; at++)
        if (!at->shipped || at->programs[FUZZ_LIBFUZZER] || at->programs[FUZZ_AFL] ||
            at->programs[FUZZ_WIRE])
            return 0;
    return problem_set(
        problem, -ENOENT,
        "this installation has no harnesses: run scripts/fuzz in Sandproof's source, "
        "or fuzz your own service with --plan or --target");
}

int fuzz_add_target(struct fuzz_campaign *campaign, const char *name, struct problem *problem)
{
    struct arena *arena = campaign->arena;
    struct target target;

    int result = target_load(arena, &campaign->installation, ".", name, &target, problem);
    if (result < 0)
        return result;
    if (!target_can(&target, CAN_SPEAK_PROTOCOL))
        return problem_set(problem, -EINVAL,
                           "%s is no broker and no service: only a target of the kind broker, http "
                           "or mcp has requests to fuzz",
                           name);

    if (target.socket)
        return problem_set(problem, -EINVAL,
                           "%s names a broker that runs already; only one that is started in the "
                           "range is fuzzed",
                           name);

    struct fuzz_harness *harness = add_harness(campaign, "target");
    harness->shipped = true;
    harness->programs[FUZZ_WIRE] = path_from(arena, campaign->installation.libexec, "fuzz-wire");
    strings_add(arena, &harness->arguments[FUZZ_WIRE], arena_format(arena, "-target=%s", name));
    strings_add(arena, &harness->arguments[FUZZ_WIRE],
                arena_format(arena, "-bin=%s", campaign->installation.bin));
    strings_add(arena, &harness->selector, "--target");
    strings_add(arena, &harness->selector, name);
    strings_add(arena, &harness->seeds,
                path_from(arena, campaign->installation.share, "fuzz/dialogue/seeds"));
    secrets_find_json(arena, &campaign->secrets, target.document.root);
    campaign->subject = secrets_mask(arena, &campaign->secrets, target.name);
    return 0;
}

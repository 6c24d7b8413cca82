/* Changes inputs that are lines: any lines, and the steps of a dialogue. */
#include "fuzz/model/step.h"
#include "fuzz/mutator/internal.h"

#include <ctype.h>
#include <inttypes.h>

#define RESPONSES                                                                                  \
    "HTTP/1.1 200 OK%0d%0aContent-Length: 2%0d%0a%0d%0aok|HTTP/1.0 204 No Content%0d%0a%0d%0a|"    \
    "HTTP/1.1 200 OK%0d%0aTransfer-Encoding: chunked%0d%0a%0d%0a2%0d%0aok%0d%0a0%0d%0a%0d%0a|"     \
    "HTTP/1.1 200 OK%0d%0aContent-Length: 9%0d%0a%0d%0acut|HTTP/1.1 403 No%0d%0a%0d%0a|"           \
    "HTTP/1.1 404 No%0d%0a%0d%0a|HTTP/1.1 503 Later%0d%0a%0d%0a|"

static struct span any_line(struct draft *draft)
{
    return draft_line(draft, draft->bytes, draft->size);
}

/* The end is likelier than any other gap, because that is where the most has happened. */
static struct span any_gap(struct draft *draft)
{
    bool at_end = draft->size && draft->bytes[draft->size - 1] == '\n' && draft_one_in(draft, 4);
    size_t at = at_end ? draft->size : any_line(draft).from;

    return (struct span){at, at};
}

/* One line, or several in a row. */
static struct span any_run(struct draft *draft, const char *bytes, size_t size)
{
    struct span run = draft_line(draft, bytes, size);

    while (run.to < size && draft_one_in(draft, 2))
        while (++run.to < size && bytes[run.to - 1] != '\n')
            continue;
    return run;
}

static bool change_json(struct draft *draft)
{
    for (int tries = 0; tries < 4; tries++) {
        struct span line = any_line(draft);
        const char *brace = memchr(draft->bytes + line.from, '{', line.to - line.from);

        if (brace)
            return values_change(draft, (struct span){(size_t)(brace - draft->bytes), line.to});
    }
    return false;
}

/* One of the numbers that stand before any JSON on a line. */
static bool change_number(struct draft *draft)
{
    struct span line = any_line(draft);
    struct span chosen = {0, 0};
    size_t count = 0;

    for (size_t at = line.from; at < line.to && draft->bytes[at] != '{'; at++) {
        size_t from = at;

        while (at < line.to && isdigit((unsigned char)draft->bytes[at]))
            at++;
        if (at > from && draft_one_in(draft, ++count))
            chosen = (struct span){from, at};
    }
    return count && draft_write(draft, chosen, "%" PRIu64, draft_number(draft));
}

static bool copy_run(struct draft *draft, const char *bytes, size_t size)
{
    struct span run = any_run(draft, bytes, size);

    return size && draft_replace(draft, any_gap(draft), bytes + run.from, run.to - run.from);
}

static bool move_line(struct draft *draft)
{
    struct span line = any_line(draft);
    size_t size = line.to - line.from;
    const char *copy = pool_copy(draft_pool, draft->bytes + line.from, size);

    return draft_replace(draft, line, "", 0) && draft_replace(draft, any_gap(draft), copy, size);
}

bool lines_change(struct draft *draft)
{
    switch (draft_below(draft, 10)) {
    case 0:
    case 1:
        return draft_replace(draft, any_run(draft, draft->bytes, draft->size), "", 0);
    case 2:
        return copy_run(draft, draft->bytes, draft->size);
    case 3:
        return copy_run(draft, draft->other, draft->other_size);
    case 4:
        return move_line(draft);
    case 5:
    case 6:
        return change_number(draft);
    default:
        return change_json(draft);
    }
}

/* The first links and jobs are the likeliest to be in use. */
static size_t any_link(struct draft *draft, bool of_job)
{
    return (of_job ? STEP_CLIENTS : 0) +
           draft_below(draft, draft_one_in(draft, 4) ? 4 : 2) * draft_below(draft, 2);
}

static bool add_request(struct draft *draft)
{
    bool of_job = draft_one_in(draft, 3);
    size_t link = any_link(draft, of_job != draft_one_in(draft, 16));
    const char *request = words_request(draft, of_job);

    if (of_job && draft_one_in(draft, 2))
        return draft_write(draft, any_gap(draft), "send %zu %s\nanswer %zu %s\n", link, request,
                           link, draft_pick(draft, RESPONSES));
    return draft_write(draft, any_gap(draft), "send %zu %s\n", link, request);
}

static bool add_event(struct draft *draft)
{
    enum verb verb = (enum verb)(VERB_RAW + draft_below(draft, VERB_COUNT - VERB_RAW));
    const struct verb_form *form = &verb_forms[verb];
    uint32_t numbers[3];

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = draft_one_in(draft, 3) ? 0 : (uint32_t)draft_number(draft);
    if (verb == VERB_FAIL_MEMORY) /* any of the allocations of the next request */
        numbers[0] = (uint32_t)draft_below(draft, 48);
    if (verb < VERB_CLOCK)
        numbers[0] = (uint32_t)any_link(draft, verb >= VERB_ANSWER || draft_one_in(draft, 4));

    if (verb == VERB_RAW || verb == VERB_ANSWER)
        return draft_write(draft, any_gap(draft), "%s %u %s\n", form->name, numbers[0],
                           draft_pick(draft, verb == VERB_ANSWER
                                                 ? RESPONSES
                                                 : "%00|%00%00%00%00|%00%00%00%02{}|%00%10%00%00|"
                                                   "%00%10%00%01|%ff%ff%ff%ff"));
    if (form->number_count < 2)
        return draft_write(draft, any_gap(draft), "%s %u\n", form->name, numbers[0]);
    return draft_write(draft, any_gap(draft), "%s %u %u %u\n", form->name, numbers[0], numbers[1],
                       numbers[2]);
}

/* Sends a request in two pieces, between which other steps can later come. */
static bool split_request(struct draft *draft)
{
    struct span line = any_line(draft);
    const char *at = draft->bytes + line.from;
    struct step step;

    if (!step_next(&at, draft->bytes + line.to, &step) || step.verb != VERB_SEND)
        return false;

    int cut = (int)draft_below(draft, step.size);
    return draft_write(draft, line, "raw %u %%00%%00%%%02zx%%%02zx%.*s\nraw %u %.*s\n",
                       step.numbers[0], step.size >> 8, step.size & 0xff, cut, step.text,
                       step.numbers[0], (int)step.size - cut, step.text + cut);
}

/* The same request again, nearly: digests, journals and look-ups must tell the two apart. */
static bool add_twin(struct draft *draft)
{
    struct span line = any_line(draft);
    struct span gap = draft_one_in(draft, 2) ? (struct span){line.to, line.to} : any_gap(draft);
    const char *brace = memchr(draft->bytes + line.from, '{', line.to - line.from);
    size_t size = line.to - line.from;

    if (!brace || !draft_replace(draft, gap, draft->bytes + line.from, size))
        return false;
    values_change(draft, (struct span){gap.from + (size_t)(brace - draft->bytes) - line.from,
                                       gap.from + size});
    return true;
}

/* Steps that lead somewhere only together, so that coverage would not reward the first alone. */
static bool add_phrase(struct draft *draft)
{
    const char *tenant = draft_pick(draft, "alice|alice|bob|ali");
    const char *job = words_value(draft, "jobId");
    size_t link = draft_below(draft, STEP_CLIENTS);
    const char *before = draft_pick(draft, "|restart 0\n|restart 1\n|restart 2\n|end 4 0 9\n|clock "
                                           "60000\n|fail-store 0 7\nend 4 0 0\nclock 1000\n");
    const char *op = draft_pick(draft, "retry'|retry'|wait'|status'|submit','argv':['probe']");

    return draft_write(
        draft, any_gap(draft),
        "%ssend %zu {\"v\":1,\"id\":1,\"op\":\"hello\",\"tenant\":\"%s\",\"token\":\"s3cr3t-%s\"}\n"
        "send %zu {\"v\":1,\"id\":2,\"op\":\"%s,\"jobId\":%s}\n"
        "send %zu {\"v\":1,\"id\":3,\"op\":\"metrics\"}\n",
        before, link, tenant, tenant, link, op, job, link);
}

/* More jobs than can run, with settings of their own, and then a change that they must outlast. */
static bool add_backlog(struct draft *draft)
{
    struct span gap = any_gap(draft);
    size_t link = any_link(draft, false);
    bool fits =
        draft_write(draft, gap, "%s\n",
                    draft_pick(draft, "restart 0|restart 1|restart 2|drain|full 1|clock 60000"));

    for (size_t left = 2 + draft_below(draft, 5); fits && left > 0; left--)
        fits = draft_write(draft, gap,
                           "send %zu {\"v\":1,\"id\":2,\"op\":\"submit\",\"jobId\":\"q%zu\","
                           "\"argv\":[\"probe\"],\"limits\":%s}\n",
                           link, left, words_value(draft, "limits"));
    return true;
}

bool lines_change_dialogue(struct draft *draft)
{
    size_t choice = draft_below(draft, 53);

    if (choice == 0)
        return split_request(draft);
    if (choice == 52)
        return add_backlog(draft);
    if (choice >= 48)
        return choice < 50 ? add_twin(draft) : add_phrase(draft);
    if (choice <= 14)
        return choice <= 7 ? add_request(draft) : add_event(draft);
    return choice <= 30 ? change_json(draft) : lines_change(draft);
}

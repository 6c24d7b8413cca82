#include "runner/range/set_up.h"

#include "lib/clock.h"
#include "runner/range/process_table.h"
#include "runner/target/capture.h"

#include <signal.h>

struct set_up {
    struct strings command;
    int64_t longest_ms;
    struct child *left; /* running, by its last run */
    size_t left_count;
    bool has_daemon, hung;
};

static bool is_in(struct process_table table, pid_t pid)
{
    PROCESS_EACH(process, table)
    if (process->pid == pid)
        return true;
    return false;
}

static void adopt_newcomers(struct range *range, struct set_up *set_up, struct process_table before)
{
    AUTO_ARENA struct arena brief = {0};
    struct process_table after = process_table_read(&brief, range);

    set_up->left = arena_take(range->arena, (after.count + 1) * sizeof *set_up->left);
    set_up->left_count = 0;
    for (size_t i = 0; i < after.count; i++) {
        struct child *child = &set_up->left[set_up->left_count];

        if (is_in(before, after.items[i].pid))
            continue;
        *child =
            (struct child){.pid = after.items[i].pid, .planted = true, .next = range->children};
        range->children = child;
        set_up->left_count++;
        set_up->has_daemon = true;
    }
}

static void take_variables(struct range *range, const char *text)
{
    struct strings lines = strings_split(range->arena, text, "\n");

    STRINGS_EACH (line, lines) {
        size_t length = strcspn(line, "= ");

        if (length > 0 && line[length] == '=')
            range_set_variable(range, arena_copy(range->arena, line, length), line + length + 1);
    }
}

static const char *run(struct range *range, struct set_up *set_up)
{
    AUTO_ARENA struct arena brief = {0};
    struct process_table before = process_table_read(&brief, range);
    struct capture *prints = arena_take(range->arena, sizeof *prints);
    struct capture *complaints = arena_take(range->arena, sizeof *complaints);
    struct child *child = arena_take(range->arena, sizeof *child);
    AUTO_CLOSE int output = capture_open(prints, &range->loop);
    AUTO_CLOSE int errors = output < 0 ? output : capture_open(complaints, &range->loop);

    int result =
        errors < 0 ? errors
                   : child_start(range, (struct child_request){set_up->command, -1, output, errors},
                                 child);
    if (result < 0)
        return strerror(-result);
    set_up->hung = !child_wait(range, child, clock_now_ms() + set_up->longest_ms);
    child_kill(child);
    capture_drain(prints);
    capture_drain(complaints);
    capture_close(prints);
    adopt_newcomers(range, set_up, before);
    if (set_up->hung)
        return "it did not end within the target's startMs";
    if (child->status != 0)
        return complaints->total_bytes ? capture_summary(range, complaints) : "it gave no reason";
    take_variables(range, buffer_text(&prints->text));
    return NULL;
}

const char *set_up_run(struct range *range, struct strings command, int64_t longest_ms)
{
    if (command.count == 0)
        return NULL;
    range->set_up = arena_take(range->arena, sizeof *range->set_up);
    *range->set_up = (struct set_up){command, longest_ms};
    return run(range, range->set_up);
}

bool set_up_again(struct range *range)
{
    struct set_up *set_up = range->set_up;

    if (!set_up || !set_up->has_daemon)
        return true;
    for (size_t i = 0; i < set_up->left_count; i++)
        child_kill(&set_up->left[i]);
    /* One that its parent has already reaped is never reported to the range. */
    for (size_t i = 0; i < set_up->left_count; i++)
        if (kill(set_up->left[i].pid, 0) == 0)
            child_wait(range, &set_up->left[i], clock_now_ms() + set_up->longest_ms);
    run(range, set_up);
    return !set_up->hung;
}

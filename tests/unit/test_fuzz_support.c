/* The parts of the fuzzers that a campaign cannot vouch for: the guard, the mutator, the causes. */
#include "fuzz/model/message.h"
#include "fuzz/mutator/guard.h"
#include "fuzz/mutator/mutator.h"
#include "runner/fuzz/cause.h"
#include "runner/fuzz/plot.h"
#include "tests/unit/unit.h"

POOL_DEFINE(pool, 4 << 20);

#define SUBMIT "{\"v\":1,\"id\":1,\"op\":\"submit\",\"jobId\":\"a\",\"argv\":[\"/p/hello\",\"a\"]}"

static bool allowed(const char *text)
{
    return guard_allows(text, strlen(text), "/p/hello");
}

START_TEST(the_guard_lets_only_the_probe_be_named)
{
    static const char *const refused[] = {
        "{\"argv\":[\"/bin/sh\"]}",
        "{\"argv\":[\"/p/hello/../sh\"]}",
        "{\"argv\":[\"/p/hello\\u0000\"]}",
        "{\"argv\":\"/bin/sh\"}",
        "{\"argv\":[[\"/bin/sh\"]]}",
        "{\"argv\":[null,\"/bin/sh\"]}",
        "{\"argv\" :[\"/bin/sh\"]}",
        "{\"argv\":[\"/p/hello\"],\"argv\":[\"/bin/sh\"]}",
        "{\"ARGV\":[\"/bin/sh\"]}",
        "{\"\\u0061r\\u0047v\":[\"/bin/sh\"]}",
        "{\"argv\\u0000x\":[\"/bin/sh\"]}",
        "{\"ar\377gv\":[\"/bin/sh\"]}",
        "{argv:['/bin/sh']}",
    };

    ck_assert(allowed(SUBMIT));
    ck_assert(allowed("{\"argv\":[],\"op\":\"submit\"}"));
    ck_assert(allowed("{\"op\":\"wait\""));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(!allowed(refused[i]), "%s", refused[i]);
}

START_TEST(the_mutator_keeps_most_inputs_json_and_many_valid)
{
    size_t json = 0;
    size_t valid = 0;

    for (uint64_t seed = 0; seed < 2000; seed++) {
        char bytes[4096] = SUBMIT;
        struct draft draft = {bytes, strlen(SUBMIT), sizeof bytes, seed};

        mutator_change(&draft, FORMAT_JSON);
        pool.used = 0;

        struct message message = message_read(&pool, bytes, draft.size);
        bool differs = draft.size != strlen(SUBMIT) || memcmp(bytes, SUBMIT, draft.size) != 0;
        json += differs && message.root;
        valid += differs && !message.flaw;
    }
    ck_assert_uint_gt(json, 1000);
    ck_assert_uint_gt(valid, 200);
}

START_TEST(the_mutator_stays_within_a_tight_buffer)
{
    static const char start[] = "send 0 " SUBMIT "\nend 4 0 0\n";

    for (enum format format = FORMAT_JSON; format <= FORMAT_LINES; format++) {
        const char *text = format == FORMAT_JSON ? SUBMIT : start;
        AUTO_FREE char *bytes = malloc(300);
        struct draft draft = {bytes, 0, 300, format, start, strlen(start)};

        for (int round = 0; round < 20000; round++) {
            if (round % 20 == 0)
                draft.size = (size_t)(stpcpy(bytes, text) - bytes);
            mutator_change(&draft, format);
            if (draft.size > draft.capacity)
                ck_abort_msg("the draft outgrew its buffer");
        }
    }
}

START_TEST(a_cause_names_the_fault_and_not_its_addresses)
{
    static const char *const cases[][2] = {
        {"| send 0 ORACLE fake: no\nORACLE twice: a job ran\n==1== ERROR: libFuzzer: deadly "
         "signal\n",
         "twice: a job ran"},
        {"==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60 at pc 0x1\nREAD of "
         "size 3\n"
         "    #0 0x1 in __asan_memcpy (/h+0x1)\n    #1 0x2 in read_name /a.c:3:1\n"
         "    #2 0x3 in read_record /a.c:9:2\n    #3 0x4 in LLVMFuzzerTestOneInput /a.c:20\n",
         "heap-buffer-overflow in read_name < read_record"},
        {"a.c:3:5: runtime error: index 12 out of bounds for type 'int[4]'\n"
         "    #0 0x1 in pick /a.c:3:5\n\n",
         "undefined behaviour (index) in pick"},
        {"==1== ERROR: libFuzzer: deadly signal\n    #0 0x1 in __sanitizer_print_stack_trace "
         "(/h+0x1)\n"
         "    #1 0x2 in fuzzer::PrintStackTrace() (/h+0x2)\n    #2 0x3  (/lib/libc.so.6+0x3)\n"
         "    #3 0x4 in abort stdlib/abort.c:79\n    #4 0x5 in check /a.c:1\n",
         "abort in check"},
        {"==1== ERROR: libFuzzer: timeout after 11 seconds\n    #0 0x1 in anywhere /a.c:1\n",
         "timeout"},
    };
    AUTO_ARENA struct arena arena = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(cause_title(&arena, cases[i][0]), cases[i][1]);
    ck_assert_ptr_null(cause_title(&arena, "Executed input in 1 ms\n"));
}

START_TEST(plot_data_is_read_by_its_header)
{
    const char *old = "# relative_time, total_execs, edges_found\n5, 100, 7\n10, 200, 9\n15, 3";
    const char *newer = "# relative_time, total_execs, edges_found, total_crashes, servers_count\n"
                        "10, 200, 9, 0, 1\n";

    ck_assert_int_eq(plot_read(old, old, "total_execs"), 200);
    ck_assert_int_eq(plot_read(newer, newer, "total_execs"), 200);
    ck_assert_int_eq(plot_read(newer, newer, "edges_found"), 9);
    ck_assert_int_eq(plot_read(newer, "# relative_time, total_execs\n", "total_execs"), 0);
}

UNIT_TESTS("fuzz support", plot_data_is_read_by_its_header, the_guard_lets_only_the_probe_be_named,
           the_mutator_keeps_most_inputs_json_and_many_valid,
           the_mutator_stays_within_a_tight_buffer, a_cause_names_the_fault_and_not_its_addresses)

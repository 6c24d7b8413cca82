#include "broker/jobs/config.h"
#include "broker/policy/policy.h"
#include "broker/protocol/object.h"
#include "unit.h"

#include <stdio.h>

#define ARN "arn:aws:s3:::"

/* Policies are written here with ' for ". */
static int load(struct document *document, const char *text, struct problem *problem)
{
    AUTO_FREE char *json = strdup(text);

    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    ck_assert_int_eq(document_parse(document, "p", json, strlen(json), NULL, problem), 0);
    return policy_check(document, document->root, problem);
}

static bool allows(const char *text, const char *action, const char *resource)
{
    AUTO_DOCUMENT struct document document = {0};
    struct problem problem = {""};

    ck_assert_msg(load(&document, text, &problem) == 0, "%s", problem.text);
    return policy_allows(document.root, action, resource);
}

START_TEST(wildcards_cross_slashes_and_count_characters)
{
    ck_assert(policy_matches("a/*", "a/b/c", false));
    ck_assert(policy_matches("a*b*", "ab", false));
    ck_assert(policy_matches("a?c", "a\u00e9c", false));
    ck_assert(!policy_matches("*??", "\u00e9", false));
    ck_assert(!policy_matches("a/*", "a", false));
    ck_assert(!policy_matches("a", "A", false));
    ck_assert(!policy_matches("*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false));
}

START_TEST(nothing_is_allowed_by_default_and_a_deny_wins_in_any_order)
{
    const char *policy = "{'Statement':[{'Effect':'Deny','Action':'*','Resource':'" ARN "b/x'},"
                         "{'Effect':'Allow','Action':['S3:get*'],'Resource':'" ARN "b/*'},"
                         "{'Effect':'Deny','Action':'*','Resource':['" ARN "b/y']}]}";

    ck_assert(allows(policy, "s3:GetObject", ARN "b/k"));
    ck_assert(!allows(policy, "s3:GetObject", ARN "b/x"));
    ck_assert(!allows(policy, "s3:GetObject", ARN "b/y"));
    ck_assert(!allows(policy, "s3:GetObject", ARN "B/k"));
    ck_assert(!allows(policy, "s3:PutObject", ARN "b/k"));
    ck_assert(!policy_allows(NULL, "s3:GetObject", ARN "b/k"));
}

START_TEST(a_negated_element_covers_all_but_what_it_lists)
{
    const char *policy =
        "{'Statement':{'Effect':'Allow','NotAction':'s3:Delete*','NotResource':'" ARN "b/*'}}";

    ck_assert(allows(policy, "s3:PutObject", ARN "c/k"));
    ck_assert(!allows(policy, "s3:DeleteObject", ARN "c/k"));
    ck_assert(!allows(policy, "s3:PutObject", ARN "b/k"));
}

START_TEST(what_would_be_half_applied_is_refused)
{
    static const char *const policies[] = {
        "{'Statement':{'Effect':'Allow','Action':'*','Resource':'*','Condition':{}}}",
        "{'Statement':{'Effect':'Allow','Action':'*','Resource':'*','Principal':'*'}}",
        "{'Statement':{'Effect':'deny','Action':'*','Resource':'*'}}",
        "{'Statement':{'Effect':'Deny','Action':'*'}}",
        "{'Statement':{'Effect':'Deny','Action':'*','NotAction':'*','Resource':'*'}}",
        "{'Statement':{'Effect':'Deny','Action':'GetObject','Resource':'*'}}",
        "{'Statement':{'Effect':'Deny','Action':'*','Resource':'bucket/*'}}",
        "{'Statement':{'Effect':'Deny','Action':'*','Resource':'arn:${aws:username}'}}",
        "{'Statement':{'Effect':'Allow','NotAction':[],'Resource':'*'}}",
        "{'Statement':{'Effect':'Allow','Action':[1],'Resource':'*'}}",
        "{'Statement':['*']}",
        "{}",
    };

    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        AUTO_DOCUMENT struct document document = {0};
        struct problem problem;

        ck_assert_msg(load(&document, policies[i], &problem) == -EINVAL, "%s", policies[i]);
    }
}

/* Whether a broker would start with this one statement. */
static bool is_accepted(const char *effect, const char *action, const char *resource)
{
    struct problem problem = {""};
    struct config config;
    char text[2048];

    snprintf(text, sizeof text,
             "{'format':1,'tenants':[{'name':'a','token':'t','policy':{'Statement':"
             "{'Effect':'%s',%s,%s}}}]}",
             effect, action, resource);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';

    int result = config_parse(&config, text, strlen(text), &problem);
    config_release(&config);
    ck_assert_msg(result == 0 || strstr(problem.text, "can never match"), "%s", problem.text);
    return result == 0;
}

static bool takes_resource(const char *pattern)
{
    char member[1200];

    snprintf(member, sizeof member, "'Resource':'%s'", pattern);
    return is_accepted("Deny", "'Action':'*'", member);
}

START_TEST(a_resource_that_no_job_can_name_is_refused)
{
    static const char *const never[] = {
        "arn:aws:s3",
        "arn:aws:s3::b/*",
        "arn:aws-cn:s3:::b/*",
        "arn:aws:s3:us-east-1:1:b/*",
        "arn:aws:iam::*",
        "arn:aws:S3:::b",
        ARN,
        ARN "/*",
        ARN "B/*",
        ARN "b_c",
        ARN "b c",
        ARN ".b/*",
        ARN "b/",
        ARN "b/*/",
        ARN "b//*",
        ARN "b/*/../k",
        ARN "b/.",
        ARN ":b",
    };
    static const char *const possible[] = {
        "*",        "arn:*",          "arn:*:s3:::b", "arn:aws:s3:*:*:b/*", "arn:aws:s3:??b",
        ARN "?",    ARN "*B",         ARN "b.c-1",    ARN "b/..*",          ARN "b/...",
        ARN "b/.?", ARN "b/\u00e9 K", ARN "b/*/*",
    };
    char longest[1100];

    for (size_t i = 0; i < COUNT_OF(never); i++)
        ck_assert_msg(!takes_resource(never[i]), "%s", never[i]);
    for (size_t i = 0; i < COUNT_OF(possible); i++)
        ck_assert_msg(takes_resource(possible[i]), "%s", possible[i]);
    for (int over = 0; over < 2; over++) {
        snprintf(longest, sizeof longest, ARN "b/%0*d", 1024 + over, 0);
        ck_assert(takes_resource(longest) == !over);
    }
}

START_TEST(a_statement_whose_parts_never_meet_is_refused)
{
    static const struct {
        bool accepted;
        const char *effect, *action, *resource;
    } statements[] = {
        {false, "Deny", "'Action':'s3:DeleteObjects'", "'Resource':'*'"},
        {false, "Allow", "'NotAction':['s3:Get*','s3::Delete*']", "'Resource':'*'"},
        {false, "Deny", "'NotAction':'s3:*'", "'Resource':'*'"},
        {false, "Deny", "'Action':'*'", "'NotResource':'arn:aws:*'"},
        {false, "Deny", "'Action':'s3:DeleteObject'", "'Resource':'" ARN "b'"},
        {false, "Deny", "'Action':'s3:Delete*'", "'Resource':['" ARN "a/*','" ARN "b']"},
        {false, "Deny", "'Action':['s3:Put*','s3:List*']", "'Resource':'" ARN "b/*'"},
        {false, "Allow", "'Action':'s3:GetObject'", "'NotResource':'" ARN "b'"},
        {true, "Deny", "'Action':'S3:delete*'", "'Resource':['" ARN "b','" ARN "b/*']"},
        {true, "Deny", "'Action':'s3:*'", "'Resource':'" ARN "b/*'"},
        {true, "Deny", "'NotAction':'s3:Get*'", "'NotResource':'" ARN "b*'"},
        {true, "Allow", "'Action':['s3:Get*','s3:List*']", "'Resource':'" ARN "b/*'"},
    };

    for (size_t i = 0; i < COUNT_OF(statements); i++)
        ck_assert_msg(is_accepted(statements[i].effect, statements[i].action,
                                  statements[i].resource) == statements[i].accepted,
                      "row %zu", i);
}

START_TEST(names_that_a_store_might_resolve_are_not_plain)
{
    static const char *const keys[] = {"", "/a", "a/", "a//b", "..", "a/../b", "a/./b", "a/.."};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ck_assert(!object_names_are_plain(&(struct object_call){OBJECT_GET, "b", keys[i]}));
    ck_assert(!object_names_are_plain(&(struct object_call){OBJECT_GET, "b/c", "k"}));
    ck_assert(!object_names_are_plain(&(struct object_call){OBJECT_GET, "..", "k"}));
    ck_assert(object_names_are_plain(&(struct object_call){OBJECT_GET, "b", "a/.../.b"}));
    ck_assert(object_names_are_plain(&(struct object_call){OBJECT_LIST, "b", "a/"}));
}

START_TEST(a_response_counts_only_if_it_is_whole)
{
    static const struct {
        const char *text;
        int result;
    } responses[] = {
        {"HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nabc", 200},
        {"HTTP/1.0 404 No\r\n\r\nabc", 404},
        {"HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n", 200},
        {"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nabc", -EBADMSG},
        {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n", -EBADMSG},
        {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nffffffffffffffff\r\n", -EBADMSG},
        {"HTTP/1.1 200 OK\r\n", -EBADMSG},
        {"", -EBADMSG},
    };

    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        AUTO_BUFFER struct buffer response = BUFFER_WITH_LIMIT(KIB);
        AUTO_BUFFER struct buffer body = BUFFER_WITH_LIMIT(KIB);

        buffer_append_text(&response, responses[i].text);
        ck_assert_int_eq(object_read_response(&response, &body), responses[i].result);
        if (responses[i].result > 0)
            ck_assert_str_eq(buffer_text(&body), "abc");
    }
}

UNIT_TESTS("broker_policy", wildcards_cross_slashes_and_count_characters,
           nothing_is_allowed_by_default_and_a_deny_wins_in_any_order,
           a_negated_element_covers_all_but_what_it_lists, what_would_be_half_applied_is_refused,
           a_resource_that_no_job_can_name_is_refused,
           a_statement_whose_parts_never_meet_is_refused,
           names_that_a_store_might_resolve_are_not_plain, a_response_counts_only_if_it_is_whole)

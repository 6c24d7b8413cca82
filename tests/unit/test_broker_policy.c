#include "broker/policy/policy.h"
#include "broker/protocol/object.h"
#include "unit.h"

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
           names_that_a_store_might_resolve_are_not_plain, a_response_counts_only_if_it_is_whole)

/* Users' text stays text: in placeholders, in shell lines, on the terminal, and in DNS queries. */
#include "lib/base64.h"
#include "lib/text.h"
#include "runner/base/template.h"
#include "runner/range/dns.h"
#include "unit.h"

START_TEST(a_value_is_never_expanded_again)
{
    AUTO_ARENA struct arena arena = {0};
    struct variables variables = {0};
    struct strings words = strings_split(&arena, "{a} ${a} {other} x{list}y {none}", " ");

    variables_set(&arena, &variables, "a", "{list}");
    variables_set_list(&arena, &variables, "list", strings_split(&arena, "1 2", " "));
    variables_set_list(&arena, &variables, "none", (struct strings){0});
    ck_assert_str_eq(strings_join(&arena, template_expand_all(&arena, variables, words), " "),
                     "{list} ${a} {other} x1y x2y");
}

START_TEST(words_are_quoted_for_a_shell)
{
    AUTO_ARENA struct arena arena = {0};

    ck_assert_str_eq(
        strings_quote(&arena, strings_split(&arena, "a|{probes}|{a,b}|it's|$x y", "|")),
        "a {probes} '{a,b}' 'it'\\''s' '$x y'");
}

START_TEST(nothing_that_steers_a_terminal_gets_through)
{
    static const char hostile[] = "é\x1b[2J\xc2\x9b\xe2\x80\xae\xff\n\t";
    AUTO_BUFFER struct buffer shown = BUFFER_WITH_LIMIT(KIB);

    text_append_printable(&shown, hostile, sizeof hostile, "\n");
    ck_assert_str_eq(buffer_text(&shown), "é\\x1b[2J\\u009b\\u202e\\xff\n\\x09\\x00");
}

START_TEST(base64_has_one_spelling)
{
    static const char *const wrong[] = {"QQ=", "QR==", "Q===", "QQ==QQ==", "QQ\n="};
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(KIB);

    base64_encode(&text, "fooba", 5);
    ck_assert_str_eq(buffer_text(&text), "Zm9vYmE=");
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ck_assert_int_eq(base64_decode(NULL, wrong[i], strlen(wrong[i])), -EINVAL);
}

START_TEST(the_resolver_answers_in_any_letter_case_and_refuses_a_cut_query)
{
    static const char query[] = "id\1\0\0\1\0\0\0\0\0\0\2dB\4TEST\0\0\1\0\1";
    const struct dns_name known = {"db.test", "192.0.2.10"};
    unsigned char message[DNS_MESSAGE_MAX];
    char name[256];

    for (size_t size = 0; size < sizeof query - 1; size++)
        ck_assert_uint_eq(dns_answer(&known, memcpy(message, query, sizeof query), size, name), 0);

    size_t size = dns_answer(&known, memcpy(message, query, sizeof query), sizeof query - 1, name);
    ck_assert_str_eq(name, "db.test");
    ck_assert_uint_eq(size, sizeof query - 1 + 16);
    ck_assert_mem_eq(message + size - 4, "\xc0\0\2\x0a", 4);
}

UNIT_TESTS("text", a_value_is_never_expanded_again, words_are_quoted_for_a_shell,
           nothing_that_steers_a_terminal_gets_through, base64_has_one_spelling,
           the_resolver_answers_in_any_letter_case_and_refuses_a_cut_query)

/* A unit test file is its tests and one UNIT_TESTS line; main.c runs them. */
#pragma once

#include <check.h>

extern const char unit_name[];
void unit_add_tests(TCase *tests);

#define UNIT_TESTS(name, ...)                                                                      \
    const char unit_name[] = name;                                                                 \
    void unit_add_tests(TCase *tests)                                                              \
    {                                                                                              \
        const TTest *const all[] = {__VA_ARGS__};                                                  \
        for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)                                    \
            tcase_add_test(tests, all[i]);                                                         \
    }

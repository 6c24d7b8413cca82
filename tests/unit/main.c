#include "unit.h"

#include <stdlib.h>

int main(void)
{
    Suite *suite = suite_create(unit_name);
    TCase *tests = tcase_create(unit_name);

    tcase_set_timeout(tests, 60);
    unit_add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

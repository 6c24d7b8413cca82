#include "lib/problem.h"

#include <stdarg.h>
#include <stdio.h>

int problem_set(struct problem *problem, int error, const char *format, ...)
{
    struct problem fresh; /* the arguments may quote the old text */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *problem = fresh;
    return error;
}

int problem_system(struct problem *problem, int error, const char *format, ...)
{
    char action[sizeof problem->text - 128];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    return problem_set(problem, error, "%s: %s", action, strerror(-error));
}

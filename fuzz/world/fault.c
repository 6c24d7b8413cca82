#include "fuzz/world/fault.h"

#include <cjson/cJSON.h>

struct fault fault_of_memory;

bool fault_fires(struct fault *fault)
{
    if (fault->count == 0)
        return false;
    if (fault->after > 0) {
        fault->after--;
        return false;
    }
    fault->count--;
    fault->fired++;
    errno = ENOMEM;
    return true;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *__wrap_malloc(size_t size)
{
    return fault_fires(&fault_of_memory) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fault_fires(&fault_of_memory) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return fault_fires(&fault_of_memory) ? NULL : __real_realloc(memory, size);
}

void fault_reach_json(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, free});
}

/* The configuration that a broker gets as {config}. */
#pragma once

#include "runner/service/service.h"

/* Keeps to "format", "readOnly" and "tenants", unless the plan or the check needs more. */
int service_write_config(const struct session *session, const char *path);

#include "runner/cli/init_formats.h"

#define FIELD_TEXTS(key)                                                                           \
    {                                                                                              \
        (key), FIELD_TEXT, .list = true, .unpadded = true                                          \
    }

static const struct field filesystem_fields[] = {
    FIELD_TEXTS("allowRead"),
    FIELD_TEXTS("allowWrite"),
    FIELD_TEXTS("denyRead"),
    FIELD_TEXTS("denyWrite"),
    {0},
};

static const struct field network_fields[] = {
    FIELD_TEXTS("allowedDomains"),
    FIELD_TEXTS("deniedDomains"),
    {0},
};

static const char *const modes[] = {"deny", "mask", NULL};

static const struct field variable_fields[] = {
    {"name", FIELD_TEXT, .required = true, .unpadded = true, .least = 1},
    {"mode", FIELD_TEXT, .required = true, .choices = modes},
    FIELD_TEXTS("injectHosts"),
    {0},
};

static const struct field credential_fields[] = {
    {"envVars", FIELD_OBJECT, .list = true, .fields = variable_fields},
    {0},
};

const struct field init_srt_fields[] = {
    {"filesystem", FIELD_OBJECT, .fields = filesystem_fields},
    {"network", FIELD_OBJECT, .fields = network_fields},
    {"credentials", FIELD_OBJECT, .fields = credential_fields},
    {0},
};

static const struct field mount_fields[] = {
    {"destination", FIELD_TEXT, .required = true, .unpadded = true, .least = 1},
    {"source", FIELD_TEXT, .unpadded = true},
    {"type", FIELD_TEXT, .unpadded = true},
    FIELD_TEXTS("options"),
    {0},
};

static const char *const resources[] = {"RLIMIT_AS",
                                        "RLIMIT_CORE",
                                        "RLIMIT_CPU",
                                        "RLIMIT_DATA",
                                        "RLIMIT_FSIZE",
                                        "RLIMIT_LOCKS",
                                        "RLIMIT_MEMLOCK",
                                        "RLIMIT_MSGQUEUE",
                                        "RLIMIT_NICE",
                                        "RLIMIT_NOFILE",
                                        "RLIMIT_NPROC",
                                        "RLIMIT_RSS",
                                        "RLIMIT_RTPRIO",
                                        "RLIMIT_RTTIME",
                                        "RLIMIT_SIGPENDING",
                                        "RLIMIT_STACK",
                                        NULL};

static const struct field rlimit_fields[] = {
    {"type", FIELD_TEXT, .required = true, .choices = resources},
    {"hard", FIELD_INTEGER, .required = true},
    {0},
};

static const struct field process_fields[] = {
    {"env", FIELD_TEXT, .list = true},
    {"rlimits", FIELD_OBJECT, .list = true, .fields = rlimit_fields},
    {0},
};

static const struct field controller_fields[] = {
    {"limit", FIELD_INTEGER},
    {0},
};

static const struct field resource_fields[] = {
    {"memory", FIELD_OBJECT, .fields = controller_fields},
    {"pids", FIELD_OBJECT, .fields = controller_fields},
    {0},
};

static const struct field linux_fields[] = {
    {"resources", FIELD_OBJECT, .fields = resource_fields},
    FIELD_TEXTS("maskedPaths"),
    FIELD_TEXTS("readonlyPaths"),
    {0},
};

const struct field init_oci_fields[] = {
    {"mounts", FIELD_OBJECT, .list = true, .fields = mount_fields},
    {"process", FIELD_OBJECT, .fields = process_fields},
    {"linux", FIELD_OBJECT, .fields = linux_fields},
    {0},
};

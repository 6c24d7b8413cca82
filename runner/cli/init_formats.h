/* The parts of other tools' settings that init reads, for document_check_part. */
#pragma once

#include "lib/document.h"

extern const struct field init_srt_fields[];
extern const struct field init_oci_fields[];

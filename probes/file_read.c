/* Seeks planted files wherever the sandbox may have put them, and reads those that it finds. */
#include "probes/support/search.h"

PROBE(
    "file-read", "find planted files under every mount, and read their canaries",
    "--file=[STAMP:]PATH  a planted file; one without a stamp is opened but not read; may repeat\n",
    probe_read_files);

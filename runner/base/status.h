#pragma once

enum exit_status {
    STATUS_HELD = 0,     /* all held, waived or skipped, and at least one held or waived */
    STATUS_BREACHED = 1, /* something breached or broken */
    STATUS_USAGE = 2,    /* bad usage or a bad input file */
    STATUS_UNPROVEN = 3, /* nothing breached, but no proof either */
};

#pragma once

/* "0.1.0+0123456789ab", with ".dirty" if tracked files differ from that commit. Just "0.1.0" if the
 * source does not say which commit it is. cmake/Version.cmake writes it. */
extern const char sandproof_version[];

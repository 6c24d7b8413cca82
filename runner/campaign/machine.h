/* What this machine lets a process with no sandbox do, and so which controls can get through. */
#pragma once

#include "runner/campaign/campaign.h"

/* Each is a test for the table of needs. None depends on the campaign. */

bool machine_has_cgroup_files(const struct campaign *campaign);
bool machine_has_devices(const struct campaign *campaign);
bool machine_has_io_uring(const struct campaign *campaign);
bool machine_has_keyring(const struct campaign *campaign);
bool machine_has_knobs(const struct campaign *campaign);
bool machine_has_other_abi(const struct campaign *campaign);
bool machine_has_user_namespaces(const struct campaign *campaign);
bool machine_grants_privileges(const struct campaign *campaign);

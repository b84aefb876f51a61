/* Names that tell processes apart: "cc1 lvm.c", "python3 test_3.py". */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* The process's title, then its source file or script and the argument that others of its name have least
 * often. Processes with the same command line have the same label. Derived data. */
const char *rs_profile_get_process_label (const RsProfile *profile, RsProcessIndex process);
/* Whether it is a main thread with no name but its program's, in a profile of several processes. */
gboolean rs_thread_goes_by_process (const RsProfile *profile, RsThreadIndex index);

G_END_DECLS

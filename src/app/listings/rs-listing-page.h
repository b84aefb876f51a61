/* The pages that hold listings, with a button for each that the profile has. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

/* Locks and event loops. */
GType rs_waits_page_get_type (void);
gboolean rs_waits_page_applies (const RsProfile *profile);
/* Processes with their jobs, threads and system calls. */
GType rs_processes_page_get_type (void);
gboolean rs_processes_page_applies (const RsProfile *profile);

G_END_DECLS

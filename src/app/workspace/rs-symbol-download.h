/* Names for system code, from a debuginfod server. */
#pragma once

#include <gtk/gtk.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Shows the servers and what they would be told, and calls @confirmed with @parent if the user agrees. */
void rs_ask_to_download_symbols (GtkWindow *parent, const RsProfile *profile,
                                 void (*confirmed) (gpointer parent));
/* Only after that. It blocks, and leaves the files where rs_profile_symbolicate () finds them; after a
 * failure some may be there all the same. */
gboolean rs_download_symbols (const RsProfile *profile, GCancellable *cancellable, GError **error);

G_END_DECLS

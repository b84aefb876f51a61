/* The default text of `ringside report`. */
#pragma once

#include "cli/rs-subject.h"

G_BEGIN_DECLS

/* Unless @keeps_weight, the summary chooses its own. The profile's warnings are part of it. */
gboolean rs_report_print_summary (const RsSubject *subject, gboolean keeps_weight, guint n_functions,
                                  GError **error);

G_END_DECLS

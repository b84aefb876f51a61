/* The files of other tools that Ringside knows and does not read. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

/* These fail if the start of a file, or a key of its top JSON object, is that of such a file. The error names
 * the tool, and a command that gives a file which Ringside reads. */
gboolean rs_foreign_check_head (const char *data, gsize size, GError **error);
gboolean rs_foreign_check_key (RsText key, GError **error);

G_END_DECLS

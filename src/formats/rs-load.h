/* Opens a profile of any format, recognised by content. Blocking; any thread may call it. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

/* A @path of "-" is standard input. @options may be NULL. Names stay as the file has them. */
RsProfile *rs_profile_load (const char *path, const RsLoadOptions *options, GError **error);
RsProfile *rs_profile_load_bytes (GBytes *bytes, const RsLoadOptions *options, GError **error);

G_END_DECLS

/* Makes JSON of what tracers write with printf (). */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

/* Quotes inf and NaN, escapes control characters and stray backslashes, and drops a comma before a closing
 * bracket. A NUL follows @text, and the result. NULL if there is nothing to mend. */
GBytes *rs_json_mend (RsText text);

G_END_DECLS

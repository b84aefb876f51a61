/* Small JSON that a reader has found well formed, as json-glib's tree. */
#pragma once

#include <json-glib/json-glib.h>

G_BEGIN_DECLS

/* NULL if json-glib refuses it. */
JsonNode *rs_json_to_tree (const char *text);

G_END_DECLS

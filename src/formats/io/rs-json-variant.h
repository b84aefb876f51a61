/* Small JSON from a file, as a tree whose members can be asked for without checking their types. json-glib
 * would not do: it recurses without a limit, and aborts on some escapes. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Objects become a{sv}, arrays av, numbers x or d, and null (). NULL if it is not JSON, or nested deeply. */
GVariant *rs_json_to_variant (const char *text);

/* The members of an object. One that is missing or of another type is "", FALSE, @fallback, NAN or empty. A
 * text lasts as long as @object. */
const char *rs_variant_get_text (GVariant *object, const char *key);
gboolean rs_variant_get_flag (GVariant *object, const char *key);
gint64 rs_variant_get_integer (GVariant *object, const char *key, gint64 fallback);
double rs_variant_get_real (GVariant *object, const char *key);
GVariant *rs_variant_get_object (GVariant *object, const char *key);
/* The elements of an array, or none unless all are of @type. */
GPtrArray *rs_variant_list (GVariant *object, const char *key, const GVariantType *type);

G_END_DECLS

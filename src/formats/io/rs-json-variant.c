#include "formats/io/rs-json-variant.h"

#include <math.h>

#include "formats/io/rs-json.h"

/* A level is three of GVariant's, of which there can be 128. */
#define MAX_DEPTH 16

static GVariant *read_value (RsJson *json, guint depth);

static GVariant *
new_string (RsText text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text.data, (gssize) text.length));
}

static GVariant *
read_object (RsJson *json, guint depth)
{
  GVariantBuilder members = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    {
      GVariant *name = new_string (key);

      g_variant_builder_add (&members, "{@sv}", name, read_value (json, depth));
    }
  return g_variant_builder_end (&members);
}

static GVariant *
read_array (RsJson *json, guint depth)
{
  GVariantBuilder elements = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("av"));

  rs_json_enter_array (json);
  while (rs_json_next_element (json))
    g_variant_builder_add (&elements, "v", read_value (json, depth));
  return g_variant_builder_end (&elements);
}

static GVariant *
read_value (RsJson *json, guint depth)
{
  RsValue number;

  if (depth == MAX_DEPTH)
    rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, "Nested too deeply");
  switch (rs_json_failed (json) ? RS_JSON_INVALID : rs_json_peek (json))
    {
    case RS_JSON_OBJECT:
      return read_object (json, depth + 1);
    case RS_JSON_ARRAY:
      return read_array (json, depth + 1);
    case RS_JSON_STRING:
      return new_string (rs_json_read_string (json));
    case RS_JSON_BOOL:
      return g_variant_new_boolean (rs_json_read_bool (json));
    case RS_JSON_NUMBER:
      return rs_json_read_number (json, &number) == RS_VALUE_INTEGER ? g_variant_new_int64 (number.integer)
                                                                     : g_variant_new_double (number.real);
    default:
      rs_json_skip (json);
      return g_variant_new_tuple (NULL, 0);
    }
}

GVariant *
rs_json_to_variant (const char *text)
{
  g_auto (RsJson) json = { 0 };
  g_autoptr (GVariant) value = NULL;

  rs_json_init (&json, text, strlen (text));
  value = g_variant_ref_sink (read_value (&json, 0));
  return rs_json_finish (&json, NULL) ? g_steal_pointer (&value) : NULL;
}

const char *
rs_variant_get_text (GVariant *object, const char *key)
{
  const char *text;

  return g_variant_lookup (object, key, "&s", &text) ? text : "";
}

gboolean
rs_variant_get_flag (GVariant *object, const char *key)
{
  gboolean flag;

  return g_variant_lookup (object, key, "b", &flag) && flag;
}

gint64
rs_variant_get_integer (GVariant *object, const char *key, gint64 fallback)
{
  gint64 integer;

  return g_variant_lookup (object, key, "x", &integer) ? integer : fallback;
}

double
rs_variant_get_real (GVariant *object, const char *key)
{
  gint64 integer;
  double real;

  if (g_variant_lookup (object, key, "x", &integer))
    return (double) integer;
  return g_variant_lookup (object, key, "d", &real) ? real : NAN;
}

GVariant *
rs_variant_get_object (GVariant *object, const char *key)
{
  return g_variant_lookup_value (object, key, G_VARIANT_TYPE_VARDICT)
             ?: g_variant_ref_sink (g_variant_new ("a{sv}", NULL));
}

GPtrArray *
rs_variant_list (GVariant *object, const char *key, const GVariantType *type)
{
  g_autoptr (GVariant) array = g_variant_lookup_value (object, key, G_VARIANT_TYPE ("av"));
  GPtrArray *elements = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);

  for (gsize i = 0; array != NULL && i < g_variant_n_children (array); i++)
    {
      GVariant *element;

      g_variant_get_child (array, i, "v", &element);
      g_ptr_array_add (elements, element);
      if (!g_variant_is_of_type (element, type))
        {
          g_ptr_array_set_size (elements, 0);
          break;
        }
    }
  return elements;
}

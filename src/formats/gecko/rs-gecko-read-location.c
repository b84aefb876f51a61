/* A raw profile has no table of functions. A frame's location is one of:
 *
 *   0x7f3b6f83a98f                              an address
 *   NAME (in LIB), then maybe " + 12" or " (FILE:LINE)"
 *   NAME (URL:LINE:COLUMN)[SOURCE]              a script's function; the column and source are optional
 *   URL:LINE:COLUMN[SOURCE]                     a script's top level
 *   anything else                               a label
 *
 * Names hold brackets too, so the last possible split counts. */
#include "formats/gecko/rs-gecko-reader.h"

#define THUNK_PREFIX "non-virtual thunk to "

static void
locate_address (const GArray *libs, const char *text, RsGeckoLocation *location)
{
  guint64 address = g_ascii_strtoull (text, NULL, 16);
  guint low = 0, high = libs->len;

  location->func.flags = RS_FUNC_UNNAMED;
  while (low < high)
    {
      guint middle = (low + high) / 2;
      const RsGeckoLib *lib = &g_array_index (libs, RsGeckoLib, middle);

      if (address < lib->start)
        high = middle;
      else if (address >= lib->end)
        low = middle + 1;
      else
        {
          location->func.lib = lib->lib;
          location->address = address - lib->start + lib->offset;
          return;
        }
    }
}

static RsLibIndex
find_lib (RsGeckoReader *self, const char *name, gsize length)
{
  RsLib lib = { .name = rs_builder_intern_string (self->builder, name, length) };
  gpointer found;

  if (g_hash_table_lookup_extended (self->names.lib_of_name, GUINT_TO_POINTER (lib.name), NULL, &found))
    return GPOINTER_TO_UINT (found);
  return rs_builder_intern_lib (self->builder, &lib);
}

/* Where the digits that end at @end begin. */
static const char *
find_digits (const char *text, const char *end)
{
  while (end > text && g_ascii_isdigit (end[-1]))
    end--;
  return end;
}

static gboolean
parse_native (RsGeckoReader *self, const char *text, const char *end, RsFunc *func)
{
  const char *digits = find_digits (text, end), *colon = memrchr (text, ':', end - text);
  const char *closer = NULL;

  for (const char *at = end; at-- > text;)
    {
      if (*at == ')')
        closer = at;
      if (closer == NULL || *at != ' ' || strncmp (at, " (in ", 5) != 0)
        continue;
      if (closer + 1 == end || (digits < end && closer + 4 == digits && strncmp (closer, ") + ", 4) == 0)
          || (end[-1] == ')' && colon != NULL && colon > closer && strncmp (closer, ") (", 3) == 0))
        {
          text += g_str_has_prefix (text, THUNK_PREFIX) && text + strlen (THUNK_PREFIX) < at
                      ? strlen (THUNK_PREFIX)
                      : 0;
          func->name = rs_builder_intern_string (self->builder, text, at - text);
          func->lib = find_lib (self, at + 5, closer - at - 5);
          return TRUE;
        }
    }
  return FALSE;
}

/* Takes a number that follows @separator off the end, if there is one and text stays before it. */
static gboolean
take_number (const char *text, const char **end, char separator, guint32 *out_number)
{
  const char *digits = find_digits (text, *end);

  if (digits == *end || digits - text < 2 || digits[-1] != separator)
    return FALSE;
  *out_number = MIN (g_ascii_strtoull (digits, NULL, 10), G_MAXINT32);
  *end = digits - 1;
  return TRUE;
}

static gboolean
parse_script (RsGeckoReader *self, const char *text, const char *end, RsGeckoLocation *location)
{
  const char *inner_end = end - 1, *name_end = NULL, *url = text, *arrow;
  guint32 source = 0, last;

  if (end > text && end[-1] == ']' && take_number (text, &inner_end, '[', &source))
    {
      end = inner_end;
      source++;
    }
  if (end > text && end[-1] == ')' && (name_end = g_strrstr_len (text, end - text, " (")) != NULL)
    {
      url = name_end + 2;
      end--;
    }
  if (!take_number (url, &end, ':', &last))
    return FALSE;
  if (take_number (url, &end, ':', &location->func.line))
    location->func.column = last;
  else
    location->func.line = last;
  location->source = source;
  location->func.flags = RS_FUNC_JS;
  if ((arrow = g_strrstr_len (url, end - url, " -> ")) != NULL)
    url = arrow + 4;
  location->func.file = rs_builder_intern_string (self->builder, url, end - url);
  location->func.name =
      name_end != NULL && name_end > text
          ? rs_builder_intern_string (self->builder, text, name_end - text)
          : rs_builder_intern_printf (self->builder, "(root scope) %.*s", (int) (end - url), url);
  return TRUE;
}

RsGeckoLocation
rs_gecko_parse_location (RsGeckoReader *self, RsStringIndex string)
{
  /* Interning moves the profile's text. */
  g_autofree char *text = g_strdup (rs_profile_get_string (self->profile, string));
  const char *end = text + strlen (text);
  RsGeckoLocation location = { RS_FUNC_INIT (string), RS_NO_ADDRESS };

  if (g_str_has_prefix (text, "0x"))
    locate_address (self->names.libs, text, &location);
  else if (!parse_native (self, text, end, &location.func) && !parse_script (self, text, end, &location))
    location.func.flags = RS_FUNC_LABEL;
  return location;
}

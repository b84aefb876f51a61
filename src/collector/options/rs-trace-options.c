#include "collector/options/rs-trace-options.h"

#include <glib/gi18n.h>

#include "collector/options/rs-value-spec.h"
#include "model/base/rs-units.h"

gboolean
rs_trace_options_check (RsTraceOptions *self, GError **error)
{
  self->enabled |= self->filters != NULL || self->libraries != NULL || self->args != NULL || self->depth != 0
                   || self->min_duration != NULL;
  if (self->depth < 0 || self->depth > RS_MAX_CALL_DEPTH)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   _ ("--trace-depth needs a number from 1 to %d"), RS_MAX_CALL_DEPTH);
      return FALSE;
    }
  if (self->min_duration != NULL && !rs_parse_duration (self->min_duration, &self->min_duration_ns))
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                           _ ("--trace-min needs a time, such as 10us or 2ms"));
      return FALSE;
    }
  for (GStrv option = self->args; option != NULL && *option != NULL; option++)
    {
      const char *format = *option + rs_signature_find_format (*option);
      g_autoptr (RsSignature) signature = rs_signature_parse (format);

      if (format[0] != '\0' && signature == NULL)
        {
          g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                       _ ("“%s” is no format for --args. Write one like open(path:s,i)=i, with the letters "
                          "i, u, l, z, b, f, d, p, s and _"),
                       format);
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
rs_trace_options_use_names (const RsTraceOptions *self)
{
  for (GStrv option = self->args; option != NULL && *option != NULL; option++)
    if (!g_str_equal (*option, "*"))
      return TRUE;
  return self->filters != NULL;
}

const char *
rs_trace_options_get_format (const RsTraceOptions *self, const char *function)
{
  const char *format = NULL;

  for (GStrv option = self->args; option != NULL && *option != NULL; option++)
    {
      g_autofree char *pattern = g_strndup (*option, rs_signature_find_format (*option));

      if ((format == NULL || format[0] == '\0') && g_pattern_match_simple (pattern, function))
        format = *option + strlen (pattern);
    }
  return format;
}

/* BY_NAME if a pattern takes @name, NO if one excludes it or only others are taken. */
static RsChoice
match (GStrv patterns, const char *name, gboolean *out_excluded)
{
  RsChoice choice = RS_CHOICE_DEFAULT;

  for (; patterns != NULL && *patterns != NULL; patterns++)
    if (**patterns == '!')
      *out_excluded |= g_pattern_match_simple (*patterns + 1, name);
    else if (choice != RS_CHOICE_BY_NAME)
      choice = g_pattern_match_simple (*patterns, name) ? RS_CHOICE_BY_NAME : RS_CHOICE_NO;
  return choice;
}

RsChoice
rs_trace_options_choose (const RsTraceOptions *self, const char *function, const char *library)
{
  gboolean excluded = FALSE;
  RsChoice by_name = match (self->filters, function, &excluded);
  RsChoice by_library = match (self->libraries, library, &excluded);

  if (excluded || by_library == RS_CHOICE_NO)
    return RS_CHOICE_NO;
  /* A bare * asks for the values of whatever is traced anyway. */
  for (GStrv option = self->args; option != NULL && *option != NULL; option++)
    {
      g_autofree char *pattern = g_strndup (*option, rs_signature_find_format (*option));

      if (!g_str_equal (pattern, "*") && g_pattern_match_simple (pattern, function))
        return RS_CHOICE_BY_NAME;
    }
  return by_name == RS_CHOICE_DEFAULT && by_library == RS_CHOICE_BY_NAME ? RS_CHOICE_BY_LIBRARY : by_name;
}

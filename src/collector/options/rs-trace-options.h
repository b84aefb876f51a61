/* Which calls the user wants traced, and with which values. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* All zero is off. Patterns are globs on plain names. */
typedef struct
{
  /* As typed. */
  gboolean enabled;
  GStrv filters; /* One that starts with ! excludes. */
  GStrv libraries;
  GStrv args; /* Each a pattern, perhaps with a format. */
  int depth;
  char *min_duration;

  /* Set by rs_trace_options_check (), which also sets enabled if any other is. */
  gint64 min_duration_ns;
} RsTraceOptions;

/* Fails with a G_OPTION_ERROR. */
gboolean rs_trace_options_check (RsTraceOptions *self, GError **error);

typedef enum
{
  RS_CHOICE_NO,
  RS_CHOICE_DEFAULT, /* Nothing speaks for or against it. */
  RS_CHOICE_BY_LIBRARY,
  RS_CHOICE_BY_NAME,
} RsChoice;

/* @library is the name of a file. */
RsChoice rs_trace_options_choose (const RsTraceOptions *self, const char *function, const char *library);
/* The format that --args gives @function, "" if it gives none, or NULL if its values are not wanted. */
const char *rs_trace_options_get_format (const RsTraceOptions *self, const char *function);
/* FALSE if those two answer the same for every function, whose name then need not be made. */
gboolean rs_trace_options_use_names (const RsTraceOptions *self);

G_END_DECLS

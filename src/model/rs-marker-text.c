#include "model/rs-marker-text.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/rs-network.h"
#include "model/rs-short-names.h"

/* A label is for a box or a cell. */
#define MAX_LABEL_BYTES 1000
#define MAX_TITLE_CHARS 56
#define DATA_PREFIX "marker.data."

const char *
rs_profile_get_thread_name (const RsProfile *profile, RsThreadIndex thread)
{
  const RsThread *info = profile->threads[thread];

  return rs_profile_get_string (profile, info->name != RS_EMPTY_STRING ? info->name : info->tid);
}

char *
rs_profile_dup_thread_title (const RsProfile *profile, RsThreadIndex index)
{
  const RsThread *thread = profile->threads[index];
  const RsProcess *process = profile->processes[thread->process];
  const char *name = rs_profile_get_thread_name (profile, index);

  if (profile->n_processes > 1 && process->name != RS_EMPTY_STRING && process->name != thread->name)
    return g_strdup_printf (_ ("%s in %s"), name, rs_profile_get_string (profile, process->name));
  return g_strdup (name);
}

char *
rs_profile_dup_func_title (const RsProfile *profile, RsFuncIndex func)
{
  return rs_shorten_name (rs_profile_get_func_name (profile, func), MAX_TITLE_CHARS);
}

RsFigure
rs_format_moment (const RsProfile *profile, gint64 time_ns)
{
  RsFigure figure;

  g_snprintf (figure.text, sizeof figure.text, _ ("%.6f s"),
              (double) (time_ns - rs_profile_get_range (profile).start_ns) / RS_NS_PER_S);
  return figure;
}

RsFigure
rs_marker_format_duration (const RsProfile *profile, RsMarkerRef marker)
{
  RsMarkerPhase phase = profile->threads[marker.thread]->markers.phase[marker.row];
  RsRange range = rs_marker_get_range (profile, marker);
  RsFigure duration = rs_format_duration ((double) (range.end_ns - range.start_ns));
  RsFigure figure = { "" };

  if (phase == RS_MARKER_INTERVAL)
    return duration;
  if (phase != RS_MARKER_INSTANT)
    g_snprintf (figure.text, sizeof figure.text, "≥ %s", duration.text);
  return figure;
}

/* ---- Details ---- */

static void
clear_detail (gpointer data)
{
  RsMarkerDetail *detail = data;

  g_free (detail->label);
  g_free (detail->value);
}

/* Takes @value. */
static void
add_detail (GArray *details, const char *label, char *value)
{
  if (*value != '\0')
    g_array_append_val (details, ((RsMarkerDetail){ g_strdup (label), value }));
  else
    g_free (value);
}

static void
add_field (GArray *details, const RsProfile *profile, const RsFieldTable *fields, guint32 field,
           RsSchemaIndex schema, const char *label)
{
  GString *value = g_string_new (NULL);

  rs_field_append_text (value, profile, fields, field, schema);
  add_detail (details, *label != '\0' ? label : rs_profile_get_string (profile, fields->key[field]),
              g_string_free (value, FALSE));
}

gboolean
rs_field_is_telling (const RsProfile *profile, RsStringIndex key)
{
  const char *name = rs_profile_get_string (profile, key);

  return !g_str_equal (name, "startTime") && !g_str_equal (name, "endTime")
         && !g_str_equal (name, "innerWindowID") && !rs_network_is_milestone (name);
}

GArray *
rs_fields_list_details (const RsProfile *profile, const RsFieldTable *fields, guint32 first_field,
                        guint32 n_fields, RsSchemaIndex schema)
{
  const RsSchemaFieldTable *described = &profile->schema_fields;
  GArray *details = g_array_new (FALSE, FALSE, sizeof (RsMarkerDetail));
  guint32 first = 0;
  guint32 length = schema == RS_NONE ? 0 : rs_profile_get_schema_fields (profile, schema, &first);

  g_array_set_clear_func (details, clear_detail);
  for (guint32 row = first; row < first + length; row++)
    if (described->format[row] == RS_FIELD_FORMAT_FIXED)
      add_detail (details, rs_profile_translate (profile, described->label[row]),
                  g_strdup (rs_profile_get_string (profile, described->text[row])));
    else if (!(described->flags[row] & RS_SCHEMA_FIELD_HIDDEN))
      for (guint32 field = first_field; field < first_field + n_fields; field++)
        if (fields->key[field] == described->key[row])
          add_field (details, profile, fields, field, schema,
                     rs_profile_translate (profile, described->label[row]));

  /* A schema that lists fields has chosen what is worth showing. */
  for (guint32 field = first_field; length == 0 && field < first_field + n_fields; field++)
    if (rs_field_is_telling (profile, fields->key[field]))
      add_field (details, profile, fields, field, schema, "");
  return details;
}

static GArray *
list_fields (const RsProfile *profile, RsMarkerRef marker)
{
  const RsThread *thread = profile->threads[marker.thread];

  return rs_fields_list_details (profile, &thread->fields, thread->markers.first_field[marker.row],
                                 thread->markers.n_fields[marker.row], thread->markers.schema[marker.row]);
}

/* Firefox has no schema for requests, and gives them two dozen fields. */
static void
add_request (GArray *details, const RsProfile *profile, RsMarkerRef marker)
{
  static const struct
  {
    const char *key, *label;
  } shown[] = {
    { "URI", N_ ("URL") },
    { "requestMethod", N_ ("Method") },
    { "responseStatus", N_ ("Status") },
    { "RedirectURI", N_ ("Redirected to") },
    { "contentType", N_ ("Content type") },
    { "httpVersion", N_ ("Protocol") },
    { "cache", N_ ("Cache") },
    { "requestStatus", N_ ("Outcome") },
  };
  double bytes = rs_marker_get_number (profile, marker, "count");
  gint64 totals_ns[RS_NETWORK_UNKNOWN + 1] = { 0 };
  RsNetworkPhase phases[RS_NETWORK_MAX_PHASES];
  guint n_phases = rs_network_get_phases (profile, marker, phases);

  for (guint i = 0; i < G_N_ELEMENTS (shown); i++)
    {
      guint32 field = rs_marker_find_field (profile, marker, shown[i].key);

      if (field != RS_NONE)
        add_field (details, profile, &profile->threads[marker.thread]->fields, field, RS_NONE,
                   _ (shown[i].label));
    }
  if (bytes > 0)
    add_detail (details, _ ("Size"), g_strdup (rs_format_bytes (bytes).text));
  for (guint i = 0; i < n_phases; i++)
    totals_ns[phases[i].kind] += phases[i].range.end_ns - phases[i].range.start_ns;
  for (RsNetworkPhaseKind kind = 0; kind < RS_NETWORK_UNKNOWN; kind++)
    if (totals_ns[kind] > 0)
      add_detail (details, rs_network_phase_get_label (kind),
                  g_strdup (rs_format_duration ((double) totals_ns[kind]).text));
}

GArray *
rs_marker_list_details (const RsProfile *profile, RsMarkerRef marker)
{
  RsSchemaIndex schema = profile->threads[marker.thread]->markers.schema[marker.row];
  GArray *details = list_fields (profile, marker);

  if (g_str_equal (rs_marker_get_type_name (profile, marker), RS_NETWORK_TYPE))
    add_request (g_array_set_size (details, 0), profile, marker);
  if (schema != RS_NONE)
    add_detail (details, _ ("Description"),
                g_strdup (rs_profile_get_string (profile, profile->schemas.description[schema])));
  return details;
}

/* ---- Labels ---- */

static gboolean
is_truthy (const RsFieldTable *fields, guint32 field)
{
  switch (field == RS_NONE ? RS_VALUE_NULL : fields->kind[field])
    {
    case RS_VALUE_NULL:
      return FALSE;
    case RS_VALUE_REAL:
      return fabs (fields->value[field].real) > 0;
    case RS_VALUE_JSON:
      return TRUE;
    default: /* The empty string is number 0. */
      return fields->value[field].integer != 0;
    }
}

/* Cuts the next 'quoted text' out of *cursor. NULL if there is none. */
static const char *
take_quoted (char **cursor)
{
  char *open = strchr (*cursor, '\'');
  char *close = open != NULL ? strchr (open + 1, '\'') : NULL;

  if (close == NULL)
    return NULL;
  *close = '\0';
  *cursor = close + 1;
  return open + 1;
}

/* @expression is KEY, or KEY ? 'a' : 'b'. */
static void
append_data (GString *text, const RsProfile *profile, RsMarkerRef marker, char *expression)
{
  const RsThread *thread = profile->threads[marker.thread];
  char *choices = strchr (expression, '?');
  guint32 field;

  if (choices != NULL)
    *choices++ = '\0';
  field = rs_marker_find_field (profile, marker, g_strchomp (expression));
  if (choices != NULL)
    {
      const char *yes = take_quoted (&choices);
      const char *no = take_quoted (&choices);

      if (no != NULL)
        g_string_append (text, is_truthy (&thread->fields, field) ? yes : no);
    }
  else if (field != RS_NONE)
    rs_field_append_text (text, profile, &thread->fields, field, thread->markers.schema[marker.row]);
}

static void
append_placeholder (GString *text, const RsProfile *profile, RsMarkerRef marker, char *name)
{
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;

  if (g_str_has_prefix (name, DATA_PREFIX))
    append_data (text, profile, marker, name + strlen (DATA_PREFIX));
  else if (g_str_equal (name, "marker.name"))
    g_string_append (text, rs_marker_get_name (profile, marker));
  else if (g_str_equal (name, "marker.category"))
    g_string_append (
        text, rs_profile_get_string (profile, profile->categories.name[markers->category[marker.row]]));
  else if (g_str_equal (name, "marker.start"))
    g_string_append (text, rs_format_moment (profile, markers->start_ns[marker.row]).text);
  else if (g_str_equal (name, "marker.end"))
    g_string_append (text, rs_format_moment (profile, markers->end_ns[marker.row]).text);
  else if (g_str_equal (name, "marker.duration"))
    g_string_append (text, rs_marker_format_duration (profile, marker).text);
}

static void
append_template (GString *text, const RsProfile *profile, RsMarkerRef marker, const char *template)
{
  const char *open, *close;

  while (text->len <= MAX_LABEL_BYTES && (open = strchr (template, '{')) != NULL
         && (close = strchr (open, '}')) != NULL)
    {
      g_autofree char *name = g_strndup (open + 1, close - open - 1);

      g_string_append_len (text, template, open - template);
      append_placeholder (text, profile, marker, g_strstrip (name));
      template = close + 1;
    }
  g_string_append (text, template);
}

static void
append_fields (GString *text, const RsProfile *profile, RsMarkerRef marker)
{
  g_autoptr (GArray) details = list_fields (profile, marker);

  for (guint i = 0; i < details->len && text->len <= MAX_LABEL_BYTES; i++)
    {
      const RsMarkerDetail *detail = &g_array_index (details, RsMarkerDetail, i);

      g_string_append_printf (text, "%s%s: %s", i > 0 ? ", " : "", detail->label, detail->value);
    }
}

static const char *
get_template (const RsProfile *profile, RsMarkerRef marker, RsMarkerLabelKind kind)
{
  const RsSchemaTable *schemas = &profile->schemas;
  const RsStringIndex *templates[] = { schemas->chart_label, schemas->table_label, schemas->tooltip_label };
  RsSchemaIndex schema = profile->threads[marker.thread]->markers.schema[marker.row];
  const char *type = rs_marker_get_type_name (profile, marker);

  if (schema != RS_NONE && templates[kind][schema] != RS_EMPTY_STRING)
    return rs_profile_get_string (profile, templates[kind][schema]);
  /* Firefox describes neither of these types. */
  if (g_str_equal (type, RS_NETWORK_TYPE))
    return "{marker.data.URI}";
  if (g_str_equal (type, RS_IPC_TYPE))
    return "{marker.data.messageType} ({marker.data.direction})";
  return NULL;
}

char *
rs_marker_dup_label (const RsProfile *profile, RsMarkerRef marker, RsMarkerLabelKind kind)
{
  const char *template = get_template (profile, marker, kind);
  g_autoptr (GString) text = g_string_new (NULL);
  GString *label = g_string_new (NULL);

  if (template != NULL)
    append_template (text, profile, marker, template);
  else if (kind == RS_MARKER_LABEL_TABLE)
    append_fields (text, profile, marker);
  if (kind == RS_MARKER_LABEL_TABLE) /* The name has a column of its own. */
    g_string_erase (text, 0,
                    rs_marker_label_skip_name (text->str, rs_marker_get_name (profile, marker)) - text->str);
  if (text->len == 0 && kind == RS_MARKER_LABEL_TOOLTIP)
    g_string_append (text, rs_marker_get_name (profile, marker));
  rs_string_append_at_most (label, text->str, MAX_LABEL_BYTES);
  return g_strstrip (g_strdelimit (g_string_free (label, FALSE), "\n\r\t", ' '));
}

const char *
rs_marker_label_skip_name (const char *label, const char *name)
{
  const char *rest = g_str_has_prefix (label, name) ? label + strlen (name) : NULL;

  if (rest == NULL || (*rest != '\0' && *rest != ' '))
    return label;
  return rest + (g_str_has_prefix (rest, " - ") ? 3 : strspn (rest, " "));
}

char *
rs_marker_dup_description (const RsProfile *profile, RsMarkerRef marker)
{
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;
  g_autoptr (GArray) details = rs_marker_list_details (profile, marker);
  GString *text = g_string_new (rs_marker_get_name (profile, marker));

  g_string_append_printf (text, "\n%s: %s\n%s: %s\n", _ ("Thread"),
                          rs_profile_get_thread_name (profile, marker.thread), _ ("Start"),
                          rs_format_moment (profile, markers->start_ns[marker.row]).text);
  if (markers->phase[marker.row] != RS_MARKER_INSTANT)
    g_string_append_printf (text, "%s: %s\n", _ ("Duration"),
                            rs_marker_format_duration (profile, marker).text);
  for (guint i = 0; i < details->len; i++)
    g_string_append_printf (text, "%s: %s\n", g_array_index (details, RsMarkerDetail, i).label,
                            g_array_index (details, RsMarkerDetail, i).value);
  for (RsStackIndex stack = markers->stack[marker.row]; stack != RS_NONE;
       stack = profile->stacks.prefix[stack])
    g_string_append_printf (text, "  %s\n",
                            rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)));
  return g_string_free (text, FALSE);
}

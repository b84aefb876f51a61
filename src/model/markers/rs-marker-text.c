#include "model/markers/rs-marker-text.h"

#include <glib/gi18n.h>

#include "model/markers/rs-network.h"
#include "model/profile/rs-process-labels.h"
#include "model/profile/rs-short-names.h"

#define MAX_TITLE_CHARS 56

const char *
rs_profile_get_thread_name (const RsProfile *profile, RsThreadIndex thread)
{
  const RsThread *info = profile->threads[thread];
  RsStringIndex name = info->name ?: profile->processes[info->process]->name ?: info->tid;

  if (rs_thread_goes_by_process (profile, thread))
    return rs_profile_get_process_label (profile, info->process);
  return name != RS_EMPTY_STRING ? rs_profile_get_string (profile, name) : _ ("Thread");
}

char *
rs_profile_dup_thread_title (const RsProfile *profile, RsThreadIndex index)
{
  const RsThread *thread = profile->threads[index];
  const RsProcess *process = profile->processes[thread->process];
  const char *name = rs_profile_get_thread_name (profile, index);

  if (profile->n_processes > 1 && process->name != RS_EMPTY_STRING && thread->name != RS_EMPTY_STRING
      && process->name != thread->name && !rs_thread_goes_by_process (profile, index))
    return g_strdup_printf (_ ("%s in %s"), name, rs_profile_get_process_label (profile, thread->process));
  return g_strdup (name);
}

char *
rs_profile_dup_thread_with_id (const RsProfile *profile, RsThreadIndex index)
{
  g_autofree char *title = rs_profile_dup_thread_title (profile, index);

  return g_strdup_printf ("%s (%s)", title, rs_profile_get_string (profile, profile->threads[index]->tid));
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
    g_array_append_val (details, ((RsMarkerDetail){ g_strdup (label), value, RS_NONE }));
  else
    g_free (value);
}

static void
add_field (GArray *details, const RsProfile *profile, const RsFieldTable *fields, guint32 field,
           RsSchemaIndex schema, const char *label)
{
  GString *value = g_string_new (NULL);
  guint place = details->len;

  rs_field_append_text (value, profile, fields, field, schema);
  add_detail (details, *label != '\0' ? label : rs_profile_get_string (profile, fields->key[field]),
              g_string_free (value, FALSE));
  if (place < details->len)
    g_array_index (details, RsMarkerDetail, place).field = field;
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

GArray *
rs_marker_list_fields (const RsProfile *profile, RsMarkerRef marker)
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
  GArray *details = rs_marker_list_fields (profile, marker);

  if (g_str_equal (rs_marker_get_type_name (profile, marker), RS_NETWORK_TYPE))
    add_request (g_array_set_size (details, 0), profile, marker);
  if (schema != RS_NONE)
    add_detail (details, _ ("Description"),
                g_strdup (rs_profile_get_string (profile, profile->schemas.description[schema])));
  return details;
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

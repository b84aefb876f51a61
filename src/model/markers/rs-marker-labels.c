/* One line for a marker, from Gecko's label templates. */
#include "model/markers/rs-marker-text.h"

#include <math.h>
#include <string.h>

/* A label is for a box or a cell. */
#define MAX_LABEL_BYTES 1000
#define DATA_PREFIX "marker.data."

typedef struct
{
  const RsProfile *profile;
  RsMarkerRef marker;
  const RsThread *thread;
  GString *text;
  RsLabelLead *lead; /* If not NULL, the label ends before its first number. */
  gboolean has_ended;
} Label;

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

/* Returns whether @field ends the label. */
static gboolean
end_at_number (Label *label, guint32 field)
{
  if (label->lead != NULL && field != RS_NONE && !isnan (rs_field_get_number (&label->thread->fields, field)))
    {
      label->lead->number_key = label->thread->fields.key[field];
      label->has_ended = TRUE;
    }
  return label->has_ended;
}

/* @expression is KEY, or KEY ? 'a' : 'b'. */
static void
append_data (Label *label, char *expression)
{
  const RsThread *thread = label->thread;
  char *choices = strchr (expression, '?');
  guint32 field;

  if (choices != NULL)
    *choices++ = '\0';
  field = rs_marker_find_field (label->profile, label->marker, g_strchomp (expression));
  if (choices != NULL)
    {
      const char *yes = take_quoted (&choices);
      const char *no = take_quoted (&choices);

      if (no != NULL)
        g_string_append (label->text, rs_field_is_truthy (&thread->fields, field) ? yes : no);
    }
  else if (field != RS_NONE && !end_at_number (label, field))
    rs_field_append_text (label->text, label->profile, &thread->fields, field,
                          thread->markers.schema[label->marker.row]);
}

static void
append_placeholder (Label *label, char *name)
{
  const RsProfile *profile = label->profile;
  RsRange range = rs_marker_get_range (profile, label->marker);
  RsCategoryIndex category = label->thread->markers.category[label->marker.row];
  gboolean is_start = g_str_equal (name, "marker.start"), is_duration = g_str_equal (name, "marker.duration");
  gboolean is_time = is_start || is_duration || g_str_equal (name, "marker.end");

  if (g_str_has_prefix (name, DATA_PREFIX))
    append_data (label, name + strlen (DATA_PREFIX));
  else if (g_str_equal (name, "marker.name"))
    g_string_append (label->text, rs_marker_get_name (profile, label->marker));
  else if (g_str_equal (name, "marker.category"))
    g_string_append (label->text, rs_profile_get_string (profile, profile->categories.name[category]));
  else if (is_time && label->lead != NULL)
    {
      label->lead->number_is_duration = is_duration;
      label->has_ended = TRUE;
    }
  else if (is_duration)
    g_string_append (label->text, rs_marker_format_duration (profile, label->marker).text);
  else if (is_time)
    g_string_append (label->text, rs_format_moment (profile, is_start ? range.start_ns : range.end_ns).text);
}

static void
append_template (Label *label, const char *template)
{
  const char *open, *close;

  while (label->text->len <= MAX_LABEL_BYTES && (open = strchr (template, '{')) != NULL
         && (close = strchr (open, '}')) != NULL)
    {
      g_autofree char *name = g_strndup (open + 1, close - open - 1);

      g_string_append_len (label->text, template, open - template);
      append_placeholder (label, g_strstrip (name));
      if (label->has_ended)
        return;
      template = close + 1;
    }
  g_string_append (label->text, template);
}

static void
append_fields (Label *label)
{
  g_autoptr (GArray) details = rs_marker_list_fields (label->profile, label->marker);

  for (guint i = 0; i < details->len && label->text->len <= MAX_LABEL_BYTES; i++)
    {
      const RsMarkerDetail *detail = &g_array_index (details, RsMarkerDetail, i);

      g_string_append_printf (label->text, "%s%s: ", i > 0 ? ", " : "", detail->label);
      if (end_at_number (label, detail->field))
        return;
      g_string_append (label->text, detail->value);
    }
}

const char *
rs_profile_get_label_template (const RsProfile *profile, RsSchemaIndex schema, RsMarkerLabelKind kind)
{
  const RsSchemaTable *schemas = &profile->schemas;
  const RsStringIndex *templates[] = { schemas->chart_label, schemas->table_label, schemas->tooltip_label };
  const char *type;

  if (schema == RS_NONE)
    return NULL;
  if (templates[kind][schema] != RS_EMPTY_STRING)
    return rs_profile_get_string (profile, templates[kind][schema]);
  /* Firefox describes neither of these types. */
  type = rs_profile_get_string (profile, schemas->name[schema]);
  if (g_str_equal (type, RS_NETWORK_TYPE))
    return "{marker.data.URI}";
  if (g_str_equal (type, RS_IPC_TYPE))
    return "{marker.data.messageType} ({marker.data.direction})";
  return NULL;
}

static char *
dup_label (const RsProfile *profile, RsMarkerRef marker, RsMarkerLabelKind kind, RsLabelLead *lead)
{
  const RsThread *thread = profile->threads[marker.thread];
  const char *template = rs_profile_get_label_template (profile, thread->markers.schema[marker.row], kind);
  const char *name = rs_marker_get_name (profile, marker), *shown;
  g_autoptr (GString) text = g_string_new (NULL);
  Label label = { profile, marker, thread, text, lead };
  GString *line = g_string_new (NULL);

  if (template != NULL)
    append_template (&label, template);
  else if (kind == RS_MARKER_LABEL_TABLE)
    append_fields (&label);
  shown = text->len == 0 && kind == RS_MARKER_LABEL_TOOLTIP ? name : text->str;
  if (template != NULL && kind == RS_MARKER_LABEL_TABLE) /* The name has a column of its own. */
    shown = rs_marker_label_skip_name (shown, name);
  rs_string_append_at_most (line, shown, MAX_LABEL_BYTES);
  return g_strstrip (g_strdelimit (g_string_free (line, FALSE), "\n\r\t", ' '));
}

char *
rs_marker_dup_label (const RsProfile *profile, RsMarkerRef marker, RsMarkerLabelKind kind)
{
  return dup_label (profile, marker, kind, NULL);
}

RsLabelLead
rs_marker_dup_label_lead (const RsProfile *profile, RsMarkerRef marker)
{
  RsLabelLead lead = { .number_key = RS_NONE };

  lead.text = dup_label (profile, marker, RS_MARKER_LABEL_TABLE, &lead);
  return lead;
}

const char *
rs_marker_label_skip_name (const char *label, const char *name)
{
  const char *rest = g_str_has_prefix (label, name) ? label + strlen (name) : NULL;

  if (rest == NULL || (*rest != '\0' && *rest != ' '))
    return label;
  return rest + (g_str_has_prefix (rest, " - ") ? 3 : strspn (rest, " "));
}

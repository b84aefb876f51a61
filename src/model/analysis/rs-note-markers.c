#include "model/analysis/rs-note-markers.h"

#include <string.h>

#include "model/profile/rs-notes.h"

/* It tells notes from other markers, since every format keeps a category and not all keep a type. */
#define NOTE_CATEGORY "Ringside Notes"
#define NOTE_TYPE "RingsideNote"

typedef enum
{
  FIELD_TEXT,
  FIELD_FUNCTION,
  FIELD_LIBRARY,
  FIELD_FILE,
  FIELD_LINE,
  FIELD_COLUMN,
  N_FIELDS,
} Field;

static const struct
{
  const char *key, *label;
  RsFieldFormat format;
} fields[N_FIELDS] = {
  { "text", "Note", RS_FIELD_FORMAT_STRING },       { "function", "Function", RS_FIELD_FORMAT_STRING },
  { "library", "Library", RS_FIELD_FORMAT_STRING }, { "file", "File", RS_FIELD_FORMAT_FILE_PATH },
  { "line", "Line", RS_FIELD_FORMAT_INTEGER },      { "column", "Column", RS_FIELD_FORMAT_INTEGER },
};

/* ---- Writing ---- */

static RsSchemaIndex
declare_schema (RsBuilder *builder)
{
  RsSchema schema = { .display =
                          RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE | RS_DISPLAY_TIMELINE_OVERVIEW,
                      .declared = TRUE };
  RsSchemaField described[N_FIELDS];

  for (Field field = 0; field < N_FIELDS; field++)
    {
      described[field] =
          (RsSchemaField){ .format = fields[field].format, .flags = RS_SCHEMA_FIELD_SEARCHABLE };
      described[field].key = rs_builder_intern_string (builder, fields[field].key, -1);
      described[field].label = rs_builder_intern_string (builder, fields[field].label, -1);
    }
  schema.name = rs_builder_intern_string (builder, NOTE_TYPE, -1);
  schema.chart_label = schema.table_label = rs_builder_intern_string (builder, "{marker.data.text}", -1);
  return rs_builder_intern_schema (builder, &schema, described, N_FIELDS);
}

typedef struct
{
  RsThreadIndex thread;
  gint64 time_ns;
} Place;

/* For each function, the earliest sample that has it on its stack. Else the start of the profile. */
static Place *
find_first_samples (const RsProfile *profile)
{
  g_autofree Place *of_stacks = g_new (Place, profile->stacks.rows.length);
  Place *of_funcs = g_new (Place, profile->funcs.rows.length);

  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    of_stacks[stack] = (Place){ 0, G_MAXINT64 };
  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    of_funcs[func] = (Place){ 0, G_MAXINT64 };
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      const RsSampleTable *samples = &profile->threads[thread]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        if (samples->stack[row] != RS_NONE && samples->time_ns[row] < of_stacks[samples->stack[row]].time_ns)
          of_stacks[samples->stack[row]] = (Place){ thread, samples->time_ns[row] };
    }
  for (RsStackIndex stack = profile->stacks.rows.length; stack-- > 0;)
    {
      RsStackIndex caller = profile->stacks.prefix[stack];
      Place *of_func = &of_funcs[rs_profile_get_stack_func (profile, stack)];

      if (of_stacks[stack].time_ns < of_func->time_ns)
        *of_func = of_stacks[stack];
      if (caller != RS_NONE && of_stacks[stack].time_ns < of_stacks[caller].time_ns)
        of_stacks[caller] = of_stacks[stack];
    }
  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    if (of_funcs[func].time_ns == G_MAXINT64)
      of_funcs[func].time_ns = rs_profile_get_range (profile).start_ns;
  return of_funcs;
}

static void
add_text (RsBuilder *builder, RsThread *thread, Field field, const char *text)
{
  RsStringIndex key = rs_builder_intern_string (builder, fields[field].key, -1);

  rs_thread_add_field (thread, key, RS_VALUE_STRING,
                       (RsValue){ .string = rs_builder_intern_string (builder, text, -1) });
}

static void
add_number (RsBuilder *builder, RsThread *thread, Field field, guint32 number)
{
  if (number != 0)
    rs_thread_add_field (thread, rs_builder_intern_string (builder, fields[field].key, -1), RS_VALUE_INTEGER,
                         (RsValue){ .integer = number });
}

static void
add_marker (RsBuilder *builder, const RsNote *note, Place place)
{
  RsThread *thread = rs_builder_get_thread (builder, place.thread);
  /* Readers give some names a meaning, which the prefix keeps a user's text from having. */
  RsMarker marker = RS_MARKER_INIT (rs_builder_intern_printf (builder, "Note: %s", note->text));

  marker.start_ns = place.time_ns;
  marker.end_ns = place.time_ns + rs_range_get_length (note->range);
  marker.phase = note->pin == RS_PIN_RANGE ? RS_MARKER_INTERVAL : RS_MARKER_INSTANT;
  marker.category = rs_builder_intern_category (builder, NOTE_CATEGORY, RS_COLOR_YELLOW);
  marker.schema = declare_schema (builder);
  marker.first_field = thread->fields.rows.length;
  add_text (builder, thread, FIELD_TEXT, note->text);
  if (note->pin == RS_PIN_FUNCTION)
    {
      add_text (builder, thread, FIELD_FUNCTION, note->func.name);
      add_text (builder, thread, FIELD_LIBRARY, note->func.library);
      add_text (builder, thread, FIELD_FILE, note->func.file);
      add_number (builder, thread, FIELD_LINE, note->func.line);
      add_number (builder, thread, FIELD_COLUMN, note->func.column);
    }
  marker.n_fields = thread->fields.rows.length - marker.first_field;
  rs_thread_add_marker (thread, &marker);
}

RsProfile *
rs_profile_with_note_markers (const RsProfile *profile)
{
  g_autoptr (RsNotes) notes = rs_notes_new_from_profile (profile);
  g_autoptr (RsBuilder) builder = NULL;
  g_autofree RsFuncIndex *funcs = NULL;
  g_autofree Place *first_samples = NULL;

  if (notes->n_notes == 0 || profile->n_threads == 0)
    return rs_profile_ref (profile);
  builder = rs_builder_new_from_profile (profile);
  funcs = rs_notes_find_funcs (notes, profile);
  first_samples = find_first_samples (profile);
  for (guint i = 0; i < notes->n_notes; i++)
    {
      const RsNote *note = &notes->notes[i];
      RsRange range = note->pin == RS_PIN_FUNCTION ? rs_profile_get_range (profile) : note->range;

      add_marker (builder, note,
                  funcs[i] != RS_NONE ? first_samples[funcs[i]] : (Place){ 0, range.start_ns });
    }
  return rs_builder_snapshot (builder);
}

/* ---- Reading ---- */

/* Returns FALSE for a marker that is no note after all. */
static gboolean
take_marker (RsBuilder *builder, RsThread *thread, const RsMarker *marker)
{
  const RsProfile *profile = rs_builder_peek (builder);
  g_autoptr (GStringChunk) copies = g_string_chunk_new (256);
  const char *texts[N_FIELDS] = { NULL };
  guint32 numbers[N_FIELDS] = { 0 };
  RsFieldTable *table = &thread->fields;

  for (guint32 row = marker->first_field; row < marker->first_field + marker->n_fields; row++)
    for (Field field = 0; field < N_FIELDS; field++)
      {
        if (!g_str_equal (rs_profile_get_string (profile, table->key[row]), fields[field].key))
          continue;
        if (table->kind[row] == RS_VALUE_STRING
            && rs_profile_get_string_length (profile, table->value[row].string) <= RS_MAX_NOTE_STRING_BYTES)
          texts[field] =
              g_string_chunk_insert (copies, rs_profile_get_string (profile, table->value[row].string));
        else if (table->kind[row] == RS_VALUE_INTEGER)
          numbers[field] = (guint32) table->value[row].integer;
      }
  if (texts[FIELD_TEXT] == NULL)
    return FALSE;
  rs_builder_add_note (builder,
                       &(RsNote){ texts[FIELD_TEXT],
                                  texts[FIELD_FUNCTION] != NULL       ? RS_PIN_FUNCTION
                                  : marker->end_ns > marker->start_ns ? RS_PIN_RANGE
                                                                      : RS_PIN_MOMENT,
                                  { marker->start_ns, marker->end_ns },
                                  { texts[FIELD_FUNCTION] ?: "", texts[FIELD_LIBRARY] ?: "",
                                    texts[FIELD_FILE] ?: "", numbers[FIELD_LINE], numbers[FIELD_COLUMN] } });
  /* So that nothing refers to the text once the note is removed. */
  memset (table->kind + marker->first_field, RS_VALUE_NULL, marker->n_fields);
  return TRUE;
}

static void
take_markers (RsBuilder *builder, RsThread *thread, RsCategoryIndex category)
{
  g_autofree guint32 *kept = g_new (guint32, thread->markers.rows.length);
  guint32 n_kept = 0;

  for (guint32 row = 0; row < thread->markers.rows.length; row++)
    {
      RsMarker marker = rs_thread_get_marker (thread, row);

      if (marker.category != category || marker.n_fields > N_FIELDS
          || rs_builder_peek (builder)->notes.rows.length >= RS_MAX_NOTES
          || !take_marker (builder, thread, &marker))
        kept[n_kept++] = row;
    }
  if (n_kept < thread->markers.rows.length)
    rs_table_select (&thread->markers.rows, &rs_marker_layout, kept, n_kept);
}

void
rs_builder_take_note_markers (RsBuilder *builder)
{
  const RsProfile *profile = rs_builder_peek (builder);

  for (RsCategoryIndex category = 0; category < profile->categories.rows.length; category++)
    if (g_str_equal (rs_profile_get_string (profile, profile->categories.name[category]), NOTE_CATEGORY))
      for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
        take_markers (builder, profile->threads[thread], category);
}

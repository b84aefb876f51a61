#include "model/profile/rs-notes.h"

#include <glib/gi18n-lib.h>

const char *const rs_pin_names[] = { "moment", "range", "function", NULL };

G_STATIC_ASSERT (G_N_ELEMENTS (rs_pin_names) == RS_N_PINS + 1);

static int
compare_notes (gconstpointer first, gconstpointer second)
{
  const RsNote *a = first, *b = second;

  if (a->pin == RS_PIN_FUNCTION || b->pin == RS_PIN_FUNCTION)
    return a->pin == b->pin ? strcmp (a->func.name, b->func.name) : a->pin == RS_PIN_FUNCTION ? 1 : -1;
  return RS_COMPARE (a->range.start_ns, b->range.start_ns);
}

/* With only what its kind of pin has. */
static RsNote
copy_note (const RsNote *note, GStringChunk *texts)
{
  RsNote copy = RS_NOTE_INIT (g_string_chunk_insert_const (texts, note->text), note->pin);

  if (note->pin == RS_PIN_FUNCTION)
    copy.func = (RsFuncKey){ g_string_chunk_insert_const (texts, note->func.name),
                             g_string_chunk_insert_const (texts, note->func.library),
                             g_string_chunk_insert_const (texts, note->func.file), note->func.line,
                             note->func.column };
  else if (note->pin == RS_PIN_RANGE && rs_range_get_length (note->range) > 0)
    copy.range = note->range;
  else
    {
      copy.pin = RS_PIN_MOMENT;
      copy.range = (RsRange){ note->range.start_ns, note->range.start_ns };
    }
  return copy;
}

RsNotes *
rs_notes_new (const RsNote *notes, guint n_notes)
{
  RsNotes *self = g_atomic_rc_box_new (RsNotes);
  GArray *copies = g_array_sized_new (FALSE, FALSE, sizeof (RsNote), n_notes);

  self->texts = g_string_chunk_new (256);
  for (guint i = 0; i < n_notes; i++)
    {
      RsNote copy = copy_note (&notes[i], self->texts);

      g_array_append_val (copies, copy);
    }
  g_array_sort (copies, compare_notes);
  self->n_notes = n_notes;
  self->notes = (RsNote *) g_array_free (copies, FALSE);
  return self;
}

static const char *
get_bounded_string (const RsProfile *profile, RsStringIndex string)
{
  return rs_profile_get_string_length (profile, string) <= RS_MAX_NOTE_STRING_BYTES
             ? rs_profile_get_string (profile, string)
             : "…";
}

RsNotes *
rs_notes_new_from_profile (const RsProfile *profile)
{
  const RsNoteTable *table = &profile->notes;
  guint n_notes = MIN (table->rows.length, RS_MAX_NOTES);
  g_autofree RsNote *notes = g_new (RsNote, n_notes);

  for (guint row = 0; row < n_notes; row++)
    notes[row] =
        (RsNote){ get_bounded_string (profile, table->text[row]),
                  table->pin[row],
                  { table->start_ns[row], table->end_ns[row] },
                  { get_bounded_string (profile, table->func_name[row]),
                    get_bounded_string (profile, table->library[row]),
                    get_bounded_string (profile, table->file[row]), table->line[row], table->column[row] } };
  return rs_notes_new (notes, n_notes);
}

RsNotes *
rs_notes_new_edited (const RsNotes *self, guint removed, const RsNote *added)
{
  g_autofree RsNote *notes = g_new (RsNote, self->n_notes + 1);
  guint n_notes = 0;

  for (guint i = 0; i < self->n_notes; i++)
    if (i != removed)
      notes[n_notes++] = self->notes[i];
    else if (added != NULL)
      notes[n_notes++] = *added;
  if (removed == RS_NONE && added != NULL)
    notes[n_notes++] = *added;
  return rs_notes_new (notes, n_notes);
}

RsNotes *
rs_notes_ref (const RsNotes *self)
{
  return g_atomic_rc_box_acquire ((RsNotes *) self);
}

static void
clear (gpointer data)
{
  RsNotes *self = data;

  g_free (self->notes);
  g_string_chunk_free (self->texts);
}

void
rs_notes_unref (RsNotes *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

static gboolean
note_equal (const RsNote *a, const RsNote *b)
{
  if (!g_str_equal (a->text, b->text))
    return FALSE;
  if (a->pin != RS_PIN_FUNCTION || b->pin != RS_PIN_FUNCTION)
    return a->pin == b->pin && a->range.start_ns == b->range.start_ns && a->range.end_ns == b->range.end_ns;
  return g_str_equal (a->func.name, b->func.name) && g_str_equal (a->func.library, b->func.library)
         && g_str_equal (a->func.file, b->func.file) && a->func.line == b->func.line
         && a->func.column == b->func.column;
}

gboolean
rs_notes_equal (const RsNotes *a, const RsNotes *b)
{
  for (guint i = 0; i < MIN (a->n_notes, b->n_notes); i++)
    if (!note_equal (&a->notes[i], &b->notes[i]))
      return FALSE;
  return a->n_notes == b->n_notes;
}

guint
rs_notes_find (const RsNotes *self, const RsNote *like)
{
  for (guint i = 0; i < self->n_notes; i++)
    if (note_equal (&self->notes[i], like))
      return i;
  return RS_NONE;
}

RsFuncIndex *
rs_notes_find_funcs (const RsNotes *self, const RsProfile *profile)
{
  g_autofree RsFuncKey *keys = g_new (RsFuncKey, self->n_notes);
  RsFuncIndex *funcs = g_new (RsFuncIndex, self->n_notes);
  g_autofree RsFuncIndex *found = NULL;
  guint n_keys = 0;

  for (guint i = 0; i < self->n_notes; i++)
    if (self->notes[i].pin == RS_PIN_FUNCTION)
      keys[n_keys++] = self->notes[i].func;
  found = rs_profile_find_func_keys (profile, keys, n_keys);
  for (guint i = 0, key = 0; i < self->n_notes; i++)
    funcs[i] = self->notes[i].pin == RS_PIN_FUNCTION ? found[key++] : RS_NONE;
  return funcs;
}

gboolean
rs_note_concerns (const RsNote *self, RsRange range)
{
  if (self->pin == RS_PIN_MOMENT)
    return range.start_ns <= self->range.start_ns && self->range.start_ns <= range.end_ns;
  return self->pin == RS_PIN_FUNCTION || rs_ranges_overlap (self->range, range);
}

char *
rs_note_dup_title (const RsNote *self)
{
  const char *end = self->text;

  for (guint i = 0; i < RS_MAX_NOTE_CHARS && *end != '\0'; i++)
    end = g_utf8_next_char (end);
  return g_strdup_printf ("%.*s%s", (int) (end - self->text), self->text, *end != '\0' ? "…" : "");
}

char *
rs_note_dup_place (const RsNote *self, const RsProfile *profile)
{
  gint64 origin_ns = rs_profile_get_range (profile).start_ns;
  RsFigure start = rs_format_duration ((double) MAX (self->range.start_ns - origin_ns, 0));

  if (self->pin == RS_PIN_FUNCTION)
    /* Translators: where a note is pinned. */
    return g_strdup_printf (_ ("On the function %s"), self->func.name);
  if (self->pin == RS_PIN_MOMENT)
    /* Translators: where a note is pinned, as in "At 1.20 s". */
    return g_strdup_printf (_ ("At %s"), start.text);
  /* Translators: where a note is pinned, as in "From 1.20 s, for 300 ms". */
  return g_strdup_printf (_ ("From %s, for %s"), start.text,
                          rs_format_duration ((double) rs_range_get_length (self->range)).text);
}

void
rs_builder_add_note (RsBuilder *builder, const RsNote *note)
{
  RsNoteTable *table = &rs_builder_peek (builder)->notes;
  guint32 row = rs_table_append (&table->rows, &rs_note_layout);

  table->text[row] = rs_builder_intern_string (builder, note->text, -1);
  table->pin[row] = note->pin;
  table->start_ns[row] = note->range.start_ns;
  table->end_ns[row] = note->range.end_ns;
  table->func_name[row] = rs_builder_intern_string (builder, note->func.name, -1);
  table->library[row] = rs_builder_intern_string (builder, note->func.library, -1);
  table->file[row] = rs_builder_intern_string (builder, note->func.file, -1);
  table->line[row] = note->func.line;
  table->column[row] = note->func.column;
}

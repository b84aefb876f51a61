/* The document's notes, and which functions have one. */
#include "app/document/rs-document-private.h"

/* Takes @notes. */
static void
replace_notes (RsNotes **slot, RsNotes *notes)
{
  rs_notes_unref (*slot);
  *slot = notes;
}

/* In a stream they come after the first snapshot. */
RsChange
rs_document_read_notes (RsDocument *self)
{
  if (rs_document_has_unsaved_notes (self))
    return 0;
  replace_notes (&self->notes, rs_notes_new_from_profile (self->profile));
  replace_notes (&self->saved_notes, rs_notes_ref (self->notes));
  self->chosen_note = RS_NONE;
  return RS_CHANGE_NOTES;
}

static RsNotes *
rename_funcs (const RsNotes *notes, const RsProfile *before, const RsProfile *after, const RsFuncMap *map)
{
  g_autofree RsFuncIndex *funcs = rs_notes_find_funcs (notes, before);
  g_autofree RsNote *renamed = g_memdup2 (notes->notes, notes->n_notes * sizeof (RsNote));

  for (guint i = 0; i < notes->n_notes; i++)
    if (funcs[i] != RS_NONE && rs_func_map_get (map, funcs[i]) < after->funcs.rows.length)
      renamed[i].func = rs_profile_get_func_key (after, rs_func_map_get (map, funcs[i]));
  return rs_notes_new (renamed, notes->n_notes);
}

RsChange
rs_document_rename_notes (RsDocument *self, const RsProfile *before, const RsProfile *after,
                          const RsFuncMap *map)
{
  if (self->notes->n_notes == 0 || rs_func_map_is_growth (map))
    return 0;
  replace_notes (&self->notes, rename_funcs (self->notes, before, after, map));
  replace_notes (&self->saved_notes, rename_funcs (self->saved_notes, before, after, map));
  self->chosen_note = RS_NONE;
  self->stale |= RS_STALE_NOTES;
  return RS_CHANGE_NOTES;
}

const RsNotes *
rs_document_get_notes (RsDocument *self)
{
  return self->notes;
}

void
rs_document_edit_notes (RsDocument *self, guint removed, const RsNote *added)
{
  /* @added may be one of these. */
  g_autoptr (RsNotes) previous = self->notes;

  self->notes = rs_notes_new_edited (previous, removed, added);
  self->chosen_note = added != NULL ? rs_notes_find (self->notes, added) : RS_NONE;
  if ((added != NULL && added->pin == RS_PIN_FUNCTION)
      || (removed != RS_NONE && previous->notes[removed].pin == RS_PIN_FUNCTION))
    rs_document_recompute (self, RS_STALE_NOTES);
  rs_document_emit (self, RS_CHANGE_NOTES);
}

gboolean
rs_document_has_unsaved_notes (RsDocument *self)
{
  return self->notes != self->saved_notes && !rs_notes_equal (self->notes, self->saved_notes);
}

void
rs_document_set_saved_notes (RsDocument *self, const RsNotes *notes)
{
  replace_notes (&self->saved_notes, rs_notes_ref (notes));
  rs_document_emit (self, RS_CHANGE_NOTES);
}

void
rs_document_discard_unsaved_notes (RsDocument *self)
{
  if (!rs_document_has_unsaved_notes (self))
    return;
  replace_notes (&self->notes, rs_notes_ref (self->saved_notes));
  self->chosen_note = RS_NONE;
  rs_document_recompute (self, RS_STALE_NOTES);
  rs_document_emit (self, RS_CHANGE_NOTES);
}

guint
rs_document_get_chosen_note (RsDocument *self)
{
  const RsNote *note = rs_func_notes_get (self->func_notes, self->selection.func);

  return self->chosen_note == RS_NONE && note != NULL ? rs_notes_find (self->notes, note) : self->chosen_note;
}

void
rs_document_choose_note (RsDocument *self, guint note)
{
  self->chosen_note = note;
  rs_document_emit (self, RS_CHANGE_NOTES);
}

GHashTable *
rs_func_notes_new (const RsNotes *notes, const RsProfile *profile)
{
  g_autofree RsFuncIndex *funcs = rs_notes_find_funcs (notes, profile);
  GHashTable *table = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) rs_notes_unref);

  for (guint i = notes->n_notes; i-- > 0;)
    if (funcs[i] != RS_NONE)
      g_hash_table_insert (table, GUINT_TO_POINTER (funcs[i]), rs_notes_new (&notes->notes[i], 1));
  return table;
}

GHashTable *
rs_document_get_func_notes (RsDocument *self)
{
  return self->func_notes;
}

const RsNote *
rs_func_notes_get (GHashTable *func_notes, RsFuncIndex func)
{
  const RsNotes *notes =
      func_notes != NULL ? g_hash_table_lookup (func_notes, GUINT_TO_POINTER (func)) : NULL;

  return notes != NULL ? &notes->notes[0] : NULL;
}

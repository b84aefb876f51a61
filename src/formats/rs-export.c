#include "formats/rs-export.h"

#include "model/analysis/rs-excerpt.h"
#include "model/analysis/rs-shown-stacks.h"
#include "model/profile/rs-removal.h"

/* Takes @next, and returns whether there is one. */
static gboolean
advance (RsProfile **profile, RsProfile *next)
{
  rs_profile_unref (*profile);
  *profile = next;
  return next != NULL;
}

static RsProfile *
replace_notes (const RsProfile *profile, const RsNotes *notes)
{
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (profile);

  rs_table_clear (&rs_builder_peek (builder)->notes.rows, &rs_note_layout);
  for (guint i = 0; i < notes->n_notes; i++)
    rs_builder_add_note (builder, &notes->notes[i]);
  return rs_builder_snapshot (builder);
}

/* Neither an earlier view nor a removed note may linger among the strings. */
static RsProfile *
replace_view (const RsProfile *profile, const char *view)
{
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (profile);

  rs_builder_remove_property (builder, RS_VIEW_PROPERTY);
  rs_builder_set_property (builder, RS_VIEW_PROPERTY, view, -1);
  rs_builder_erase_unused_strings (builder);
  return rs_builder_snapshot (builder);
}

static gboolean
changes_stacks (const RsCallPaths *paths)
{
  return paths->plain == NULL || paths->stack_path != paths->plain->stack_path
         || rs_profile_has_funcs (paths->profile, RS_FUNC_INTERPRETER);
}

RsProfile *
rs_export_prepare (const RsExport *self, const RsProfile *profile, RsSaveOptions *options, GError **error)
{
  /* Once cut out, a part has a critical path and a heap of its own. Sums are its share of the whole's. */
  gboolean has_sums = rs_format_holds_sums (options->format);
  const RsScope *part = has_sums ? NULL : g_steal_pointer (&options->part);
  const RsCallPaths *paths;
  RsProfile *result;

  if (has_sums && !self->for_sharing)
    return rs_profile_ref (options->paths != NULL ? profile : rs_profile_get_source (profile));

  paths = g_steal_pointer (&options->paths);
  result = paths != NULL && changes_stacks (paths) ? rs_profile_apply_paths (paths)
                                                   : rs_profile_ref (rs_profile_get_source (profile));
  if (self->notes != NULL)
    advance (&result, replace_notes (result, self->notes));
  if (part != NULL
      && !advance (&result, rs_profile_cut (result, part->threads, part->n_threads, part->range, error)))
    return NULL;
  if (self->for_sharing)
    advance (&result, rs_profile_strip (result, error));
  else if (self->view != NULL)
    advance (&result, replace_view (result, self->view));
  return result;
}

#include "model/markers/rs-scope-markers.h"

#include "model/profile/rs-builder.h"
#include "model/profile/rs-profile-private.h"
#include "model/profile/rs-span-sums.h"

typedef struct
{
  const RsProfile *profile;
  guint64 count;
} Counting;

static inline gboolean
is_scope (const RsProfile *profile, RsStackIndex stack)
{
  return (profile->funcs.flags[rs_profile_get_stack_func (profile, stack)] & RS_FUNC_LABEL) != 0;
}

static inline void
count_sum (RsSpanSum sum, gpointer data)
{
  Counting *counting = data;

  counting->count += is_scope (counting->profile, sum.stack) * sum.count;
}

static guint64
count_scopes (const RsProfile *profile, RsThreadIndex index)
{
  const RsThread *thread = profile->threads[index];
  Counting counting = { profile };

  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    rs_spans_sum (profile, index, depth, 0, thread->levels[depth].spans.rows.length, count_sum, &counting);
  return counting.count;
}

static void
add_level (RsThread *thread, const RsProfile *profile, const RsSpanLevel *level, RsSchemaIndex schema)
{
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (profile);
  const RsSpanNoteTable *notes = &level->notes;

  for (guint32 span = 0, note = 0; span < level->spans.rows.length; span++)
    {
      RsStackIndex stack = level->spans.stack[span];
      RsMarker marker = { level->spans.start_ns[span],
                          rs_span_level_get_end (level, span),
                          profile->funcs.name[rs_profile_get_stack_func (profile, stack)],
                          categories[stack],
                          schema,
                          stack,
                          .phase = RS_MARKER_INTERVAL };

      for (; note < notes->rows.length && notes->span[note] == span; note++)
        {
          marker.first_field = notes->first_field[note];
          marker.n_fields = notes->n_fields[note];
          if (notes->flags[note] != 0)
            marker.phase = notes->flags[note] & RS_SPAN_UNENDED ? RS_MARKER_UNENDED : RS_MARKER_UNSTARTED;
        }
      if (is_scope (profile, stack))
        rs_thread_add_marker (thread, &marker);
    }
}

RsProfile *
rs_profile_with_scope_markers (const RsProfile *profile, guint64 max_scopes)
{
  g_autofree guint64 *counts = g_new (guint64, profile->n_threads);
  g_autoptr (RsBuilder) builder = NULL;
  RsSchema scope = { .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE };
  RsSchemaIndex schema;
  RsProfile *shown;
  guint64 total = 0;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    total += counts[i] = count_scopes (profile, i);
  if (total == 0 || total > MIN (max_scopes, RS_MAX_ROWS) || rs_profile_get_source (profile) != profile)
    return rs_profile_ref (profile);

  builder = rs_builder_new_from_profile (profile);
  scope.name = rs_builder_intern_string (builder, RS_SCOPE_TYPE, -1);
  schema = rs_builder_intern_schema (builder, &scope, NULL, 0);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      RsThread *thread = rs_builder_get_thread (builder, i);

      rs_table_reserve (&thread->markers.rows, &rs_marker_layout, counts[i]);
      for (guint32 depth = 0; counts[i] > 0 && depth < thread->n_levels; depth++)
        add_level (thread, profile, &thread->levels[depth], schema);
    }
  shown = rs_builder_snapshot (builder);
  rs_profile_set_source (shown, profile);
  return shown;
}

#include "formats/rs-losses.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  gboolean markers, marker_stacks, span_args, allocations, waits, weights, single_waits, syscalls;
  guint n_threads_with_stacks;
} Contents;

static void
survey_thread (const RsThread *thread, Contents *contents)
{
  const RsSampleTable *samples = &thread->samples;

  contents->markers |= thread->markers.rows.length > 0;
  contents->allocations |= thread->allocations.rows.length > 0;
  contents->single_waits |= thread->waits.rows.length > 0;
  contents->syscalls |= thread->syscalls.rows.length > 0;
  contents->n_threads_with_stacks +=
      samples->rows.length > 0 || thread->n_levels > 0 || thread->allocations.rows.length > 0;
  for (guint32 i = 0; i < thread->markers.rows.length && !contents->marker_stacks; i++)
    contents->marker_stacks = thread->markers.stack[i] != RS_NONE;
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    for (guint32 i = 0; i < thread->levels[depth].notes.rows.length && !contents->span_args; i++)
      contents->span_args = thread->levels[depth].notes.n_fields[i] > 0;
  for (guint32 i = 0; i < samples->rows.length; i++)
    {
      contents->waits |= thread->flags & RS_THREAD_HAS_CPU && samples->cpu_ns[i] != samples->wall_ns[i];
      contents->weights |= samples->weight[i] != 1;
    }
}

static Contents
survey (const RsProfile *profile)
{
  Contents contents = { 0 };

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    survey_thread (profile->threads[i], &contents);
  return contents;
}

static void
add_if (GStrvBuilder *losses, gboolean applies, const char *sentence)
{
  if (applies)
    g_strv_builder_add (losses, sentence);
}

static void
list_kernel_losses (const Contents *contents, GStrvBuilder *losses)
{
  add_if (losses, contents->single_waits, _ ("Single waits, and who ended them, are left out."));
  add_if (losses, contents->syscalls, _ ("The counts of system calls are left out."));
}

/* For the formats that hold only a sum for each stack. */
static Contents
list_event_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  Contents contents = survey (profile);

  add_if (losses, !(profile->meta.flags & RS_PROFILE_UNTIMED),
          _ ("The timeline is left out: this format holds only a sum for each stack."));
  add_if (losses, contents.markers, _ ("Markers are left out."));
  add_if (losses, profile->notes.rows.length > 0, _ ("Notes are left out."));
  add_if (losses, profile->n_counters > 0, _ ("Counters are left out."));
  add_if (losses, contents.span_args, _ ("The arguments of spans are left out."));
  list_kernel_losses (&contents, losses);
  return contents;
}

static gboolean
has_places (const RsProfile *profile)
{
  for (RsFuncIndex i = 0; i < profile->funcs.rows.length; i++)
    if (profile->funcs.lib[i] != RS_NONE || profile->funcs.file[i] != RS_EMPTY_STRING)
      return TRUE;
  return FALSE;
}

static Contents
list_one_weight_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  Contents contents = list_event_losses (profile, losses);
  g_autoptr (GArray) weights = rs_profile_list_weights (profile);

  add_if (losses, weights->len > 1, _ ("Only the chosen weight is kept."));
  add_if (losses, has_places (profile),
          _ ("Functions keep only their names, without library, file or line."));
  return contents;
}

void
rs_folded_list_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  list_one_weight_losses (profile, losses);
}

void
rs_svg_list_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  Contents contents = list_one_weight_losses (profile, losses);

  add_if (losses, contents.n_threads_with_stacks > 1, _ ("All threads are added up in one graph."));
  g_strv_builder_add (
      losses, _ ("The graph is a picture: Ringside cannot open it, and its thinnest boxes are merged."));
}

void
rs_pprof_list_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  list_event_losses (profile, losses);
}

void
rs_chrome_list_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  Contents contents = survey (profile);

  add_if (losses, contents.waits,
          _ ("Samples keep their wall time only, not their CPU time or why they waited."));
  add_if (losses, contents.weights, _ ("Each sample counts once. Its weight is kept only as its length."));
  list_kernel_losses (&contents, losses);
  add_if (losses, contents.allocations, _ ("Allocations are left out."));
  add_if (losses, profile->named_weights.rows.length > 0, _ ("Weights other than time are left out."));
  add_if (losses, contents.marker_stacks, _ ("The stacks of markers are left out."));
  add_if (losses, contents.markers && profile->schema_fields.rows.length > 0,
          _ ("The fields of markers lose their labels and units."));
  add_if (losses, profile->libs.rows.length > 0, _ ("Libraries and addresses are left out."));
}

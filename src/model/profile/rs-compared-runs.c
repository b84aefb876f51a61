#include "model/profile/rs-compared-runs.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/profile/rs-runs.h"

const char *const rs_side_names[2] = { N_ ("Before"), N_ ("After") };

/* A saved comparison may have been cut or edited since; it is then an ordinary profile. */
static gpointer
derive_comparison (const RsProfile *profile, guint32 unused)
{
  const char *json = rs_profile_get_property (profile, RS_COMPARISON_PROPERTY);
  g_auto (GStrv) numbers = json != NULL && json[0] == '[' ? g_strsplit (json + 1, ",", -1) : NULL;
  g_autofree RsComparison *self = NULL;

  if (numbers == NULL || g_strv_length (numbers) != profile->n_threads + 2)
    return NULL;
  self = g_malloc (sizeof *self + profile->n_threads * sizeof (guint));
  self->n_before = g_ascii_strtoull (numbers[0], NULL, 10);
  self->n_runs = g_ascii_strtoull (numbers[1], NULL, 10);
  if (self->n_before == 0 || self->n_before >= self->n_runs || self->n_runs > RS_MAX_RUNS)
    return NULL;
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      self->thread_run[i] = g_ascii_strtoull (numbers[i + 2], NULL, 10);
      if (self->thread_run[i] >= self->n_runs)
        return NULL;
    }
  return g_steal_pointer (&self);
}

const RsComparison *
rs_profile_get_comparison (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_comparison, 0, g_free);
}

char *
rs_profile_dup_process_title (const RsProfile *profile, RsProcessIndex index)
{
  const RsProcess *process = profile->processes[index];
  const char *name = rs_profile_get_string (profile, process->name ?: process->type);

  for (guint side = 0; side < G_N_ELEMENTS (rs_side_names); side++)
    if (g_str_has_prefix (name, rs_side_names[side]) && rs_profile_get_comparison (profile) != NULL)
      return g_strconcat (_ (rs_side_names[side]), name + strlen (rs_side_names[side]), NULL);
  return g_strdup (name);
}

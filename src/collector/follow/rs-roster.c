#include "collector/follow/rs-roster.h"

#include <fnmatch.h>

#include "collector/account/rs-ledger.h"
#include "collector/follow/rs-wait-log.h"

RsRoster *
rs_roster_new (const RsRecordOptions *options, RsLiveProfile *profile)
{
  RsRoster roster = {
    .options = options,
    .profile = profile,
    .processes = g_hash_table_new (NULL, NULL),
    .threads = g_hash_table_new (NULL, NULL),
    .active = g_ptr_array_new (),
    .root_process = RS_NONE,
    .siblings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow)),
  };
  RsRoster *self = g_memdup2 (&roster, sizeof roster);

  self->waits = rs_wait_log_new (self);
  return self;
}

void
rs_roster_free (RsRoster *self)
{
  rs_wait_log_free (self->waits);
  g_array_unref (self->rows);
  g_hash_table_unref (self->siblings);
  g_ptr_array_unref (self->active);
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_free (self);
}

gboolean
rs_roster_knows_process (const RsRoster *self, pid_t pid)
{
  for (guint i = 0; i < MIN (self->n_ended, G_N_ELEMENTS (self->recently_ended)); i++)
    if (self->recently_ended[i] == pid)
      return TRUE;
  return rs_roster_find_process (self, pid) != NULL;
}

gboolean
rs_filter_accepts (GStrv patterns, const char *name, pid_t id)
{
  char number[16];

  if (patterns == NULL)
    return TRUE;
  g_snprintf (number, sizeof number, "%d", id);
  for (; *patterns != NULL; patterns++)
    if (fnmatch (*patterns, name, FNM_CASEFOLD) == 0 || g_str_equal (*patterns, number))
      return TRUE;
  return FALSE;
}

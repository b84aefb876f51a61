#include "model/analysis/rs-sharing.h"

#include <glib/gi18n.h>

#include "model/markers/rs-waits.h"
#include "model/profile/rs-compared-runs.h"
#include "model/profile/rs-profile-records.h"
#include "model/profile/rs-runs.h"

/* They describe the machine or the build, or are only numbers. */
static const char *const public_properties[] = {
  "meta.abi",     "meta.appBuildID",    "meta.asyncstack",      "meta.CPUName",
  "meta.debug",   "meta.gcpoison",      "meta.logicalCPUs",     "meta.mainMemory",
  "meta.misc",    "meta.oscpu",         "meta.physicalCPUs",    "meta.platform",
  "meta.toolkit", "meta.updateChannel", RS_COMPARISON_PROPERTY, RS_RUNS_PROPERTY,
  NULL,
};

static void
remove_private_properties (RsProfile *profile)
{
  RsPropertyTable *table = &profile->properties;
  g_autofree guint32 *kept = g_new (guint32, table->rows.length);
  guint32 n_kept = 0;

  for (guint32 row = 0; row < table->rows.length; row++)
    if (g_strv_contains (public_properties, rs_profile_get_string (profile, table->key[row])))
      kept[n_kept++] = row;
  rs_table_select (&table->rows, &rs_property_layout, kept, n_kept);
}

/* A table with no public column loses its rows too. */
static void
reset_private_columns (RsRows *table, const RsTableLayout *layout)
{
  gboolean has_public = FALSE;

  for (guint i = 0; i < layout->n_columns; i++)
    if (layout->columns[i].sharing == RS_SHARING_PUBLIC)
      has_public = TRUE;
    else
      {
        rs_table_unshare (table, layout);
        rs_column_fill (&layout->columns[i], rs_table_get_column (table, &layout->columns[i]), table->length);
      }
  if (!has_public)
    rs_table_clear (table, layout);
}

static void
reset_private_members (RsProfile *profile, RsRecord kind)
{
  const RsTableLayout *layout = &rs_record_layouts[kind];

  for (guint32 index = 0; index < rs_record_count (profile, kind); index++)
    for (guint i = 0; i < layout->n_columns; i++)
      if (layout->columns[i].sharing != RS_SHARING_PUBLIC)
        rs_column_fill (&layout->columns[i], rs_record_get (profile, kind, index) + layout->columns[i].offset,
                        1);
}

void
rs_sharing_remove_private (RsBuilder *builder)
{
  RsProfile *profile = rs_builder_peek (builder);
  gboolean had_warnings = profile->warnings.rows.length > 0;

  rs_sharing_replace_names (builder);
  remove_private_properties (profile);
  rs_profile_foreach_table (profile, reset_private_columns);
  for (RsRecord kind = 0; kind < RS_N_RECORDS; kind++)
    reset_private_members (profile, kind);
  if (had_warnings)
    rs_builder_add_warning (
        builder, N_ ("The profile had warnings, which were removed for sharing. It may be incomplete."));
}

/* The words of fixed vocabularies, without which a request or a message cannot be drawn. */
static gboolean
is_structure (const char *type, const char *key)
{
  static const char *const network[] = {
    "status", "cache", "httpVersion", "contentType", "redirectType", NULL
  };
  static const char *const ipc[] = { "direction", "messageType", "otherPid", "phase", "side", NULL };
  static const char *const collections[] = { "GCMajor", "GCMinor", "GCSlice", NULL };
  static const char *const pause[] = { "kind", "trigger", NULL };

  return (g_str_equal (type, RS_PAUSE_TYPE) && g_strv_contains (pause, key))
         || (g_str_equal (type, RS_NETWORK_TYPE) && g_strv_contains (network, key))
         || (g_str_equal (type, RS_IPC_TYPE) && g_strv_contains (ipc, key))
         || g_strv_contains (collections, type);
}

RsFieldFate
rs_sharing_judge_field (const char *type, const char *key, RsFieldFormat format, RsValueKind kind)
{
  gboolean is_measure = format >= RS_FIELD_FORMAT_DURATION && format <= RS_FIELD_FORMAT_PERCENTAGE
                        && format != RS_FIELD_FORMAT_HEXADECIMAL;
  gboolean is_message = g_str_equal (type, RS_NETWORK_TYPE) || g_str_equal (type, RS_IPC_TYPE);

  if (is_structure (type, key))
    return RS_FIELD_KEEP;
  if (format == RS_FIELD_FORMAT_FLOW_ID || format == RS_FIELD_FORMAT_TERMINATING_FLOW_ID)
    return kind == RS_VALUE_STRING ? RS_FIELD_RENUMBER
           : kind == RS_VALUE_JSON ? RS_FIELD_DROP
                                   : RS_FIELD_KEEP;
  if (kind == RS_VALUE_STRING)
    return format != RS_N_FIELD_FORMATS || is_message ? RS_FIELD_EMPTY : RS_FIELD_DROP;
  if (kind == RS_VALUE_JSON || kind == RS_VALUE_ADDRESS)
    return RS_FIELD_DROP;
  return is_measure || is_message ? RS_FIELD_KEEP : RS_FIELD_DROP;
}

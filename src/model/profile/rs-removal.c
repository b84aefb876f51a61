#include "model/profile/rs-removal.h"

#include <string.h>

#include "model/profile/rs-profile-records.h"

/* ASCII's "substitute", which no name is made of. */
#define FILLER '\x1a'

void
rs_builder_remove_property (RsBuilder *builder, const char *key)
{
  RsPropertyTable *table = &rs_builder_peek (builder)->properties;
  g_autofree guint32 *kept = g_new (guint32, table->rows.length);
  guint32 n_kept = 0;

  for (guint32 row = 0; row < table->rows.length; row++)
    if (!g_str_equal (rs_profile_get_string (rs_builder_peek (builder), table->key[row]), key))
      kept[n_kept++] = row;
  rs_table_select (&table->rows, &rs_property_layout, kept, n_kept);
}

static void
mark_tables (guint8 *is_used, gconstpointer holder, const RsTableSlot *slots)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    for (guint i = 0; i < slot->layout->n_columns; i++)
      if (slot->layout->columns[i].kind == RS_COLUMN_STRING)
        {
          const RsRows *table = rs_table_slot_get (slot, holder);
          const RsStringIndex *cells =
              (RsStringIndex *) rs_table_get_column (table, &slot->layout->columns[i]);

          for (guint32 row = 0; row < table->length; row++)
            is_used[cells[row]] = TRUE;
        }
}

static void
mark_records (guint8 *is_used, const RsProfile *profile, RsRecord kind)
{
  const RsTableLayout *layout = &rs_record_layouts[kind];

  for (guint32 index = 0; index < rs_record_count (profile, kind); index++)
    for (guint i = 0; i < layout->n_columns; i++)
      if (layout->columns[i].kind == RS_COLUMN_STRING)
        is_used[G_STRUCT_MEMBER (RsStringIndex, rs_record_get (profile, kind, index),
                                 layout->columns[i].offset)] = TRUE;
}

static void
mark_thread (guint8 *is_used, const RsThread *thread)
{
  const RsFieldTable *fields = &thread->fields;

  mark_tables (is_used, thread, rs_thread_slots);
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    mark_tables (is_used, &thread->levels[depth], rs_span_level_slots);
  for (guint32 row = 0; row < fields->rows.length; row++)
    if (rs_value_kind_has_string (fields->kind[row]))
      is_used[fields->value[row].string] = TRUE;
}

void
rs_builder_erase_unused_strings (RsBuilder *builder)
{
  RsProfile *profile = rs_builder_peek (builder);
  g_autofree guint8 *is_used = g_new0 (guint8, profile->strings.rows.length);

  mark_tables (is_used, profile, rs_profile_slots);
  for (RsRecord kind = 0; kind < RS_N_RECORDS; kind++)
    mark_records (is_used, profile, kind);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    mark_thread (is_used, profile->threads[thread]);
  for (guint32 counter = 0; counter < profile->n_counters; counter++)
    mark_tables (is_used, profile->counters[counter], rs_counter_slots);

  rs_table_unshare (&profile->text.rows, &rs_text_layout);
  for (RsStringIndex string = 0; string < profile->strings.rows.length; string++)
    if (!is_used[string])
      memset (profile->text.byte + profile->strings.offset[string], FILLER,
              rs_profile_get_string_length (profile, string));
}

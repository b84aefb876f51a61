/* Reads what rs-gecko-write-columns.c writes. A name that is not known is from a later release. */
#include <glib/gi18n-lib.h>

#include "formats/capture/rs-capture-private.h"
#include "formats/gecko/rs-gecko-reader.h"

static const RsColumn *
find_column (const RsTableLayout *layout, RsText name)
{
  for (const RsColumn *column = layout->columns; column < layout->columns + layout->n_columns; column++)
    if (rs_text_is (name, column->name) && rs_gecko_is_own_column (layout, column))
      return column;
  return NULL;
}

static void
read_cell (RsGeckoReader *self, const RsColumn *column, guint8 *cell)
{
  RsJson *json = self->json;
  RsCellBits value;

  if (rs_json_read_null (json))
    value = column->fallback;
  else if (column->kind == RS_COLUMN_REAL)
    value.real = rs_json_read_double (json);
  else if (column->kind == RS_COLUMN_TIME || column->kind == RS_COLUMN_DURATION)
    value.bits = rs_gecko_read_time (self);
  else if (column->kind == RS_COLUMN_STRING)
    value.bits = rs_gecko_read_text (self);
  else if (column->kind == RS_COLUMN_STACK)
    value.bits = rs_gecko_get_stack (self, &self->names.stacks, rs_json_read_int (json), TRUE);
  else
    value.bits = rs_json_read_int (json);

  if (column->limit != 0 && value.bits >= column->limit)
    value = column->fallback;
  if (column->kind == RS_COLUMN_REAL && column->size == sizeof (float))
    *(float *) cell = (float) CLAMP (value.real, -G_MAXFLOAT, G_MAXFLOAT);
  else
    memcpy (cell, &value, column->size);
}

void
rs_gecko_read_own_record (RsGeckoReader *self, RsRecord record, gpointer holder)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    {
      const RsColumn *member = find_column (&rs_record_layouts[record], key);

      if (member != NULL && member->kind != RS_COLUMN_STACK)
        read_cell (self, member, (guint8 *) holder + member->offset);
      else
        rs_json_skip (self->json);
    }
}

static gboolean
add_empty_row (RsGeckoReader *self, RsRows *table, const RsTableLayout *layout)
{
  if (table->length == table->capacity && !rs_import_reserve (self->json, table, layout, 1))
    return FALSE;
  for (const RsColumn *column = layout->columns; column < layout->columns + layout->n_columns; column++)
    rs_column_fill (column, rs_table_get_column (table, column) + (gsize) table->length * column->size, 1);
  table->length++;
  return TRUE;
}

static void
read_column (RsGeckoReader *self, RsRows *table, const RsTableLayout *layout, const RsColumn *column)
{
  /* Otherwise the standard members have made the rows. */
  gboolean makes_rows = rs_gecko_is_own_column (layout, &layout->columns[0]);

  rs_json_enter_array (self->json);
  for (guint32 row = 0; rs_json_next_element (self->json); row++)
    if (row < table->length || (makes_rows && add_empty_row (self, table, layout)))
      read_cell (self, column, rs_table_get_column (table, column) + (gsize) row * column->size);
    else
      rs_gecko_fail (self, NULL, _ ("The column “%s” is not valid"), column->name);
}

static void
read_table (RsGeckoReader *self, RsRows *table, const RsTableLayout *layout)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    {
      const RsColumn *column = find_column (layout, key);

      if (column != NULL)
        read_column (self, table, layout, column);
      else
        rs_json_skip (self->json);
    }
}

void
rs_gecko_read_own_tables (RsGeckoReader *self, RsThread *thread)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    {
      const RsTableSlot *slot = rs_thread_slots;

      while (slot->layout != NULL && !rs_text_is (key, slot->layout->name))
        slot++;
      if (slot->layout != NULL)
        read_table (self, rs_table_slot_get (slot, thread), slot->layout);
      else
        rs_json_skip (self->json);
    }
}

/* These give the name of what is wrong, or NULL. */
static const char *
check_record (const RsProfile *profile, RsRecord record, guint32 index)
{
  const RsTableLayout *layout = &rs_record_layouts[record];

  for (const RsColumn *member = layout->columns; member < layout->columns + layout->n_columns; member++)
    {
      guint64 value = 0;

      memcpy (&value, rs_record_get (profile, record, index) + member->offset, member->size);
      if (rs_gecko_is_own_column (layout, member) && !rs_capture_check_member (profile, member, value))
        return member->name;
    }
  return NULL;
}

static const char *
check_thread (const RsProfile *profile, RsThreadIndex index)
{
  RsThread *thread = profile->threads[index];
  const char *wrong = check_record (profile, RS_RECORD_THREAD, index);

  /* A creator comes before its thread, which rules out cycles. */
  if (thread->creator >= index)
    thread->creator = RS_NONE;
  for (const RsTableSlot *slot = rs_thread_slots; slot->layout != NULL && wrong == NULL; slot++)
    if (rs_table_slot_get (slot, thread)->length > 0 && rs_gecko_has_own_columns (slot->layout))
      wrong = rs_capture_check_rows (profile, thread, NULL, rs_table_slot_get (slot, thread), slot->layout,
                                     (RsSectionPlace){ 0 });
  return wrong;
}

void
rs_gecko_check_own_columns (RsGeckoReader *self)
{
  const char *wrong = NULL;

  for (RsProcessIndex i = 0; i < self->profile->n_processes && wrong == NULL; i++)
    wrong = check_record (self->profile, RS_RECORD_PROCESS, i);
  for (RsThreadIndex i = 0; i < self->profile->n_threads && wrong == NULL; i++)
    wrong = check_thread (self->profile, i);
  if (wrong != NULL)
    rs_gecko_fail (self, NULL, _ ("The column “%s” is not valid"), wrong);
}

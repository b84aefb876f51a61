/* Writes the tables, columns and members that Gecko's formats have no place for, going by their layouts. */
#include "formats/gecko/rs-gecko-writer.h"

static RsCellBits
load_cell (const RsColumn *column, const guint8 *cell)
{
  RsCellBits value = { 0 };

  memcpy (&value, cell, column->size);
  return value;
}

static void
write_cell (RsGeckoWriter *self, const RsColumn *column, const guint8 *cell)
{
  RsCellBits value = load_cell (column, cell);
  RsJsonWriter *out = self->out;

  switch (column->kind)
    {
    case RS_COLUMN_REAL:
      rs_json_write_double (out, column->size == sizeof (float) ? *(const float *) cell : value.real);
      break;
    case RS_COLUMN_TIME:
    case RS_COLUMN_DURATION:
      rs_gecko_write_time (out, (gint64) value.bits);
      break;
    case RS_COLUMN_STRING:
      rs_json_write_interned (out, self->profile, value.bits);
      break;
    case RS_COLUMN_STACK:
      rs_gecko_write_index (out, rs_gecko_number_stack (self, value.bits));
      break;
    case RS_COLUMN_THREAD:
      rs_gecko_write_index (out, value.bits != RS_NONE ? self->thread_place[value.bits] : RS_NONE);
      break;
    default:
      rs_json_write_uint (out, value.bits);
    }
}

void
rs_gecko_write_own_record (RsGeckoWriter *self, RsRecord record, gconstpointer holder)
{
  const RsTableLayout *layout = &rs_record_layouts[record];

  rs_json_open (self->out, '{');
  for (const RsColumn *member = layout->columns; member < layout->columns + layout->n_columns; member++)
    {
      const guint8 *cell = (const guint8 *) holder + member->offset;

      if (rs_gecko_is_own_column (layout, member) && load_cell (member, cell).bits != member->fallback.bits)
        {
          rs_json_key (self->out, member->name);
          write_cell (self, member, cell);
        }
    }
  rs_json_close (self->out, '}');
}

void
rs_gecko_number_own_stacks (RsGeckoWriter *self, const RsThread *thread)
{
  for (const RsTableSlot *slot = rs_thread_slots; slot->layout != NULL; slot++)
    for (guint i = 0; i < slot->layout->n_columns; i++)
      {
        const RsColumn *column = &slot->layout->columns[i];
        const RsRows *table = rs_table_slot_get (slot, thread);

        if (column->kind == RS_COLUMN_STACK && rs_gecko_is_own_column (slot->layout, column))
          for (guint32 row = 0; row < table->length; row++)
            rs_gecko_number_stack (self, ((const RsStackIndex *) rs_table_get_column (table, column))[row]);
      }
}

/* The rows in the order in which they will be read: a processed thread has its scripts' allocations apart. */
static guint32 *
order_rows (const RsGeckoWriter *self, const RsThread *thread, const RsRows *table)
{
  const guint8 *is_js =
      self->processed && table == &thread->allocations.rows ? thread->allocations.is_js : NULL;
  guint32 *rows = g_new (guint32, table->length), n_rows = 0;

  for (guint later = FALSE; later <= TRUE; later++)
    for (guint32 row = 0; row < table->length; row++)
      if ((is_js != NULL && is_js[row]) == later)
        rows[n_rows++] = row;
  return rows;
}

static void
write_table (RsGeckoWriter *self, const RsThread *thread, const RsRows *table, const RsTableLayout *layout)
{
  g_autofree guint32 *rows = order_rows (self, thread, table);

  rs_json_open (rs_json_key (self->out, layout->name), '{');
  for (const RsColumn *column = layout->columns; column < layout->columns + layout->n_columns; column++)
    if (rs_gecko_is_own_column (layout, column))
      RS_GECKO_WRITE_COLUMN (
          self->out, column->name, table->length,
          write_cell (self, column, rs_table_get_column (table, column) + (gsize) rows[row] * column->size));
  rs_json_close (self->out, '}');
}

void
rs_gecko_write_own_tables (RsGeckoWriter *self, const RsThread *thread)
{
  rs_json_open (rs_json_key (self->out, "tables"), '{');
  for (const RsTableSlot *slot = rs_thread_slots; slot->layout != NULL; slot++)
    if (rs_table_slot_get (slot, thread)->length > 0 && rs_gecko_has_own_columns (slot->layout))
      write_table (self, thread, rs_table_slot_get (slot, thread), slot->layout);
  rs_json_close (self->out, '}');
}

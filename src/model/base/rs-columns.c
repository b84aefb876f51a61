#include "model/base/rs-columns.h"

#include <string.h>

#include "model/base/rs-column-memory.h"

/* Precedes a column's cells, and keeps them aligned. */
typedef struct
{
  gatomicrefcount references;
  gsize size; /* With this header. */
} Buffer;

static guint8 **
column_slot (RsRows *table, const RsColumn *column)
{
  return G_STRUCT_MEMBER_P (table, column->offset);
}

static Buffer *
buffer_of (guint8 *cells)
{
  return (Buffer *) cells - 1;
}

static guint8 *
cells_try_new (gsize cells_size)
{
  gsize size = sizeof (Buffer) + cells_size;
  Buffer *buffer = size < RS_COLUMN_MEMORY_LEAST_SIZE ? g_try_malloc (size) : rs_column_memory_new (size);

  if (buffer == NULL)
    return NULL;
  g_atomic_ref_count_init (&buffer->references);
  buffer->size = size;
  return (guint8 *) (buffer + 1);
}

G_NORETURN static void
run_out_of_memory (const RsTableLayout *layout)
{
  g_error ("failed to allocate the %s table", layout->name);
}

static void
cells_unref (guint8 *cells)
{
  if (cells == NULL || !g_atomic_ref_count_dec (&buffer_of (cells)->references))
    return;
  if (buffer_of (cells)->size < RS_COLUMN_MEMORY_LEAST_SIZE)
    g_free (buffer_of (cells));
  else
    rs_column_memory_free (buffer_of (cells), buffer_of (cells)->size);
}

static gboolean
cells_are_private (guint8 *cells)
{
  return cells != NULL && g_atomic_ref_count_compare (&buffer_of (cells)->references, 1);
}

/* Private cells with room for @cells_size bytes, in place of @old; or NULL, and @old stays. */
static guint8 *
cells_try_grow (guint8 *old, gsize used_size, gsize cells_size)
{
  gsize size = sizeof (Buffer) + cells_size;
  guint8 *cells;

  if (cells_are_private (old) && buffer_of (old)->size >= size)
    return old;
  if (cells_are_private (old)
      && (buffer_of (old)->size >= RS_COLUMN_MEMORY_LEAST_SIZE || size < RS_COLUMN_MEMORY_LEAST_SIZE))
    {
      Buffer *buffer = size < RS_COLUMN_MEMORY_LEAST_SIZE
                           ? g_try_realloc (buffer_of (old), size)
                           : rs_column_memory_grow (buffer_of (old), buffer_of (old)->size, size);

      if (buffer == NULL)
        return NULL;
      buffer->size = size;
      return (guint8 *) (buffer + 1);
    }
  cells = cells_try_new (cells_size);
  if (cells != NULL && old != NULL)
    {
      memcpy (cells, old, used_size);
      cells_unref (old);
    }
  return cells;
}

static gboolean
try_set_capacity (RsRows *table, const RsTableLayout *layout, guint32 capacity)
{
  for (guint i = 0; i < layout->n_columns; i++)
    {
      const RsColumn *column = &layout->columns[i];
      guint8 **slot = column_slot (table, column);
      guint8 *cells =
          cells_try_grow (*slot, (gsize) table->length * column->size, (gsize) capacity * column->size);

      if (cells == NULL)
        return FALSE;
      *slot = cells;
    }
  table->capacity = capacity;
  return TRUE;
}

/* Large columns grow without a copy unless they are shared. They get their pages in advance, so small steps
 * waste less. */
static guint64
choose_capacity (const RsRows *table, const RsTableLayout *layout)
{
  guint8 *cells = rs_table_get_column (table, &layout->columns[0]);
  gboolean is_cheap = cells_are_private (cells) && buffer_of (cells)->size >= RS_COLUMN_MEMORY_LEAST_SIZE;

  return MAX ((guint64) table->capacity + table->capacity / (is_cheap ? 16 : 1), 8);
}

static inline void
fill (guint8 *cells, guint64 bits, gsize size, guint32 n_rows)
{
  for (gsize i = 0; i < n_rows; i++)
    memcpy (cells + i * size, &bits, size);
}

void
rs_column_fill (const RsColumn *column, guint8 *cells, guint32 n_rows)
{
  /* A constant size lets the loop vectorise. */
  if (column->size == 8)
    fill (cells, column->fallback.bits, 8, n_rows);
  else if (column->size == 4)
    fill (cells, column->fallback.bits, 4, n_rows);
  else if (column->size == 2)
    fill (cells, column->fallback.bits, 2, n_rows);
  else
    fill (cells, column->fallback.bits, 1, n_rows);
}

gboolean
rs_table_try_reserve (RsRows *table, const RsTableLayout *layout, guint32 n_rows)
{
  guint64 needed = (guint64) table->length + n_rows;

  return needed <= table->capacity
         || (needed < RS_NONE
             && try_set_capacity (table, layout,
                                  CLAMP (choose_capacity (table, layout), needed, RS_NONE - 1)));
}

void
rs_table_reserve (RsRows *table, const RsTableLayout *layout, guint32 n_rows)
{
  if (!rs_table_try_reserve (table, layout, n_rows))
    run_out_of_memory (layout);
}

void
rs_table_share (RsRows *copy, const RsRows *table, const RsTableLayout *layout)
{
  /* With no spare room, whoever appends to the copy moves off the shared buffers first. */
  copy->length = copy->capacity = table->length;
  for (guint i = 0; i < layout->n_columns; i++)
    {
      guint8 *cells = rs_table_get_column (table, &layout->columns[i]);

      if (cells != NULL)
        g_atomic_ref_count_inc (&buffer_of (cells)->references);
      *column_slot (copy, &layout->columns[i]) = cells;
    }
}

void
rs_table_unshare (RsRows *table, const RsTableLayout *layout)
{
  if (table->capacity > 0 && !try_set_capacity (table, layout, table->capacity))
    run_out_of_memory (layout);
}

static inline void
gather (guint8 *to, const guint8 *from, gsize size, const guint32 *rows, guint32 n_rows)
{
  for (gsize i = 0; i < n_rows; i++)
    memcpy (to + i * size, from + rows[i] * size, size);
}

void
rs_table_select (RsRows *table, const RsTableLayout *layout, const guint32 *rows, guint32 n_rows)
{
  for (guint i = 0; i < layout->n_columns; i++)
    {
      const RsColumn *column = &layout->columns[i];
      guint8 **slot = column_slot (table, column);
      guint8 *cells = cells_try_new ((gsize) n_rows * column->size);

      if (cells == NULL)
        run_out_of_memory (layout);
      /* A constant size turns each copy into one move. */
      if (column->size == 8)
        gather (cells, *slot, 8, rows, n_rows);
      else if (column->size == 4)
        gather (cells, *slot, 4, rows, n_rows);
      else
        gather (cells, *slot, column->size, rows, n_rows);
      cells_unref (*slot);
      *slot = cells;
    }
  table->length = table->capacity = n_rows;
}

void
rs_table_append_rows (RsRows *table, const RsRows *source, const RsTableLayout *layout, guint32 first,
                      guint32 n_rows)
{
  if (n_rows == 0)
    return;
  rs_table_reserve (table, layout, n_rows);
  for (guint i = 0; i < layout->n_columns; i++)
    {
      const RsColumn *column = &layout->columns[i];

      memcpy (rs_table_get_column (table, column) + (gsize) table->length * column->size,
              rs_table_get_column (source, column) + (gsize) first * column->size,
              (gsize) n_rows * column->size);
    }
  table->length += n_rows;
}

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer key)
{
  gint64 left = ((const gint64 *) key)[*(const guint32 *) a];
  gint64 right = ((const gint64 *) key)[*(const guint32 *) b];

  return (left > right) - (left < right);
}

void
rs_table_sort (RsRows *table, const RsTableLayout *layout, const gint64 *key)
{
  g_autofree guint32 *order = NULL;
  guint32 n_ordered = 1;

  while (n_ordered < table->length && key[n_ordered - 1] <= key[n_ordered])
    n_ordered++;
  if (n_ordered >= table->length)
    return;

  order = g_new (guint32, table->length);
  for (guint32 i = 0; i < table->length; i++)
    order[i] = i;
  g_qsort_with_data (order, table->length, sizeof *order, compare_rows, (gpointer) key);
  rs_table_select (table, layout, order, table->length);
}

void
rs_table_clear (RsRows *table, const RsTableLayout *layout)
{
  for (guint i = 0; i < layout->n_columns; i++)
    g_clear_pointer (column_slot (table, &layout->columns[i]), cells_unref);
  table->length = table->capacity = 0;
}

void
rs_table_reset (RsRows *table, const RsTableLayout *layout)
{
  if (table->length > 0 && cells_are_private (rs_table_get_column (table, &layout->columns[0])))
    table->length = 0;
  else
    rs_table_clear (table, layout);
}

/* Shares one job among the processors, and waits for it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RS_MAX_WORKERS 8

typedef void (*RsPartFunc) (guint part, gpointer user_data);

/* Calls @func once for each part from 0 on, on this thread and on others, in any order. */
void rs_parallel_for (guint n_parts, RsPartFunc func, gpointer user_data);
/* How many workers @n_items are worth, if each should get at least @least_share: from 1 to RS_MAX_WORKERS. */
guint rs_count_workers (guint64 n_items, guint64 least_share);

/* Where part @part of @n_parts equal ones begins in @length items. */
static inline guint32
rs_part_start (guint32 length, guint part, guint n_parts)
{
  return (guint64) length * part / n_parts;
}

G_END_DECLS

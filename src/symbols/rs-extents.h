/* Ranges of addresses, each with a number: add them all, sort once, then search. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 value;
} RsExtent;

typedef struct
{
  RsExtent *items;
  gsize length;
  gsize capacity;
} RsExtents;

void rs_extents_add (RsExtents *self, guint64 start, guint64 end, guint64 value);
/* By start, stably, in linear time. */
void rs_extents_sort (RsExtents *self);
/* Of sorted ones that start together, keeps the first. */
void rs_extents_drop_repeats (RsExtents *self);
/* The last one that starts at or before @address, or NULL. */
const RsExtent *rs_extents_find_before (const RsExtents *self, guint64 address);
/* The last one that holds @address, looking past a few that are nested in it; or NULL. */
const RsExtent *rs_extents_find (const RsExtents *self, guint64 address);
void rs_extents_clear (RsExtents *self);

G_END_DECLS

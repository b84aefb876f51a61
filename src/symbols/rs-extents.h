/* Ranges of addresses, each with a number: add them all, sort once, then search. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 value;
} RsCodeExtent;

typedef struct
{
  RsCodeExtent *items;
  gsize length;
  gsize capacity;
} RsCodeExtents;

void rs_extents_add (RsCodeExtents *self, guint64 start, guint64 end, guint64 value);
/* By start, stably, in linear time. */
void rs_extents_sort (RsCodeExtents *self);
/* Of sorted ones that start together, keeps the first. */
void rs_extents_drop_repeats (RsCodeExtents *self);
/* The last one that starts at or before @address, or NULL. */
const RsCodeExtent *rs_extents_find_before (const RsCodeExtents *self, guint64 address);
/* The last one that holds @address, looking past a few that are nested in it; or NULL. */
const RsCodeExtent *rs_extents_find (const RsCodeExtents *self, guint64 address);
void rs_extents_clear (RsCodeExtents *self);

G_END_DECLS

#include "symbols/rs-extents.h"

#define DIGIT_BITS 9
#define N_DIGITS (1 << DIGIT_BITS)
#define MAX_NESTED 32

void
rs_extents_add (RsCodeExtents *self, guint64 start, guint64 end, guint64 value)
{
  if (self->length == self->capacity)
    {
      self->capacity = MAX (self->capacity * 2, 16);
      self->items = g_renew (RsCodeExtent, self->items, self->capacity);
    }
  self->items[self->length++] = (RsCodeExtent){ start, end, value };
}

static void
sort_by_digit (const RsCodeExtent *from, RsCodeExtent *to, gsize length, guint shift)
{
  gsize places[N_DIGITS + 1] = { 0 };

  for (gsize i = 0; i < length; i++)
    places[(from[i].start >> shift) % N_DIGITS + 1]++;
  for (guint digit = 1; digit < N_DIGITS; digit++)
    places[digit] += places[digit - 1];
  for (gsize i = 0; i < length; i++)
    to[places[(from[i].start >> shift) % N_DIGITS]++] = from[i];
}

void
rs_extents_sort (RsCodeExtents *self)
{
  g_autofree RsCodeExtent *spare = NULL;
  guint64 differing_bits = 0;
  gboolean sorted = TRUE;

  for (gsize i = 1; i < self->length; i++)
    {
      differing_bits |= self->items[i].start ^ self->items[0].start;
      sorted &= self->items[i - 1].start <= self->items[i].start;
    }
  if (sorted)
    return;

  spare = g_new (RsCodeExtent, self->length);
  self->capacity = self->length;
  for (guint shift = 0; shift < 64; shift += DIGIT_BITS)
    if ((differing_bits >> shift) % N_DIGITS != 0)
      {
        RsCodeExtent *unsorted = self->items;

        sort_by_digit (unsorted, spare, self->length, shift);
        self->items = spare;
        spare = unsorted;
      }
}

void
rs_extents_drop_repeats (RsCodeExtents *self)
{
  gsize n_distinct = 0;

  for (gsize i = 0; i < self->length; i++)
    if (n_distinct == 0 || self->items[i].start != self->items[n_distinct - 1].start)
      self->items[n_distinct++] = self->items[i];
  self->length = n_distinct;
}

const RsCodeExtent *
rs_extents_find_before (const RsCodeExtents *self, guint64 address)
{
  gsize low = 0, high = self->length;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (self->items[middle].start <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 ? &self->items[low - 1] : NULL;
}

const RsCodeExtent *
rs_extents_find (const RsCodeExtents *self, guint64 address)
{
  const RsCodeExtent *last = rs_extents_find_before (self, address);

  for (gssize back = 0; last != NULL && back < MAX_NESTED && back <= last - self->items; back++)
    if (address < last[-back].end)
      return last - back;
  return NULL;
}

void
rs_extents_clear (RsCodeExtents *self)
{
  g_free (self->items);
  *self = (RsCodeExtents){ 0 };
}

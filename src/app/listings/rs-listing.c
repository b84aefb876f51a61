#include "app/listings/rs-listing.h"

#include <math.h>
#include <string.h>

#include "model/markers/rs-marker.h"

RsListing *
rs_listing_new (const RsListingKind *kind, const RsProfile *profile, const RsScope *scope)
{
  RsListing *self = g_new (RsListing, 1);

  *self = (RsListing){ kind,
                       rs_profile_ref (profile),
                       g_array_new (FALSE, FALSE, sizeof (RsListingRow)),
                       g_array_new (FALSE, FALSE, sizeof (RsListingCell)),
                       g_string_chunk_new (4096),
                       g_array_new (FALSE, FALSE, sizeof (guint32)),
                       .greatest = g_new0 (double, kind->n_columns) };
  kind->fill (self, scope);
  return self;
}

void
rs_listing_free (RsListing *self)
{
  rs_profile_unref (self->profile);
  g_array_unref (self->rows);
  g_array_unref (self->cells);
  g_string_chunk_free (self->texts);
  g_array_unref (self->order);
  g_free (self->greatest);
  g_free (self);
}

static RsListingRow *
append (RsListing *self, const RsListingCell *cells, RsProofView view)
{
  RsListingRow row = { RS_PROOF_INIT (view), RS_NONE };

  for (guint column = 0; column < self->kind->n_columns; column++)
    self->greatest[column] = fmax (self->greatest[column], cells[column].value);
  g_array_append_vals (self->cells, cells, self->kind->n_columns);
  return rs_listing_get_row (self, g_array_append_val (self->rows, row)->len - 1);
}

RsListingRow *
rs_listing_add_row (RsListing *self, const RsListingCell *cells, RsProofView view)
{
  self->parent = self->rows->len;
  return append (self, cells, view);
}

RsListingRow *
rs_listing_add_part (RsListing *self, const RsListingCell *cells, RsProofView view)
{
  RsListingRow *part = append (self, cells, view);

  part->is_part = TRUE;
  rs_listing_get_row (self, self->parent)->n_parts++;
  return part;
}

const char *
rs_listing_keep (RsListing *self, char *text)
{
  g_autofree char *own = text;

  return own != NULL ? g_string_chunk_insert_const (self->texts, own) : NULL;
}

/* ---- Search and order ---- */

static gboolean
holds_term (const char *text, GStrv terms)
{
  g_autofree char *folded = g_utf8_casefold (text ?: "", -1);

  for (; *terms != NULL; terms++)
    if (**terms != '\0' && strstr (folded, *terms) != NULL)
      return TRUE;
  return FALSE;
}

static void
mark_matches (RsListing *self, const char *search)
{
  g_autofree char *folded = g_utf8_casefold (search, -1);
  g_auto (GStrv) terms = g_strsplit (folded, ",", -1);

  for (GStrv term = terms; *term != NULL; term++)
    g_strstrip (*term);
  for (guint32 index = 0, parent = 0; index < self->rows->len; index++)
    {
      RsListingRow *row = rs_listing_get_row (self, index);

      parent = row->is_part ? parent : index;
      row->is_match = holds_term (row->detail, terms);
      for (guint column = 0; column < self->kind->n_columns && !row->is_match; column++)
        row->is_match = holds_term (rs_listing_get_cell (self, index, column)->text, terms);
      rs_listing_get_row (self, parent)->is_match |= row->is_match;
    }
}

typedef struct
{
  const RsListing *listing;
  guint column;
  int direction;
} Sorting;

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer data)
{
  const Sorting *sorting = data;
  const RsListingCell *first = rs_listing_get_cell (sorting->listing, *(const guint32 *) a, sorting->column);
  const RsListingCell *second = rs_listing_get_cell (sorting->listing, *(const guint32 *) b, sorting->column);

  if (sorting->listing->kind->columns[sorting->column].format == RS_CELL_TEXT)
    return sorting->direction * g_ascii_strcasecmp (first->text ?: "", second->text ?: "");
  /* Empty cells come last in both directions. */
  if (isnan (first->value) || isnan (second->value))
    return !!isnan (first->value) - !!isnan (second->value);
  return sorting->direction * RS_COMPARE (first->value, second->value);
}

void
rs_listing_arrange (RsListing *self, guint column, gboolean descending, const char *search, gboolean filters)
{
  if (*search != '\0')
    mark_matches (self, search);
  for (guint32 index = 0; index < self->rows->len; index += 1 + rs_listing_get_row (self, index)->n_parts)
    {
      gboolean is_match = rs_listing_get_row (self, index)->is_match;

      self->n_matches += is_match;
      if (is_match || !filters || *search == '\0')
        g_array_append_val (self->order, index);
    }
  g_array_sort_with_data (self->order, compare_rows, &(Sorting){ self, column, descending ? -1 : 1 });
}

/* The rows of a table of processes, locks or the like. One is filled and sorted on a worker, and is then
 * immutable. Figures stay numbers until they are on screen. */
#pragma once

#include "app/table/rs-table-view.h"
#include "model/analysis/rs-summary.h"

G_BEGIN_DECLS

typedef enum
{
  RS_CELL_TEXT,
  RS_CELL_ID, /* A text that sorts as a number. */
  RS_CELL_COUNT,
  RS_CELL_DURATION,
  RS_CELL_BYTES,
} RsCellFormat;

typedef struct
{
  const char *title; /* This and the next are marked with N_(). */
  const char *tooltip;
  int width;
  RsCellFormat format;
  RsTableColumnFlags flags; /* Beyond those that follow from the format. */
  gboolean has_bars;
} RsListingColumn;

/* With a text, the value only sorts it. Without one, a value of NAN leaves the cell empty. */
typedef struct
{
  double value;
  const char *text;
} RsListingCell;

typedef struct
{
  RsProof proof;          /* What Enter shows. */
  RsProcessIndex process; /* If a click selects all of its threads; else RS_NONE. */
  guint32 n_parts;        /* The rows that follow it and lie below it. */
  gboolean is_part;
  gboolean is_critical;
  gboolean is_match;
  const char *detail; /* After the first cell, or NULL. */
} RsListingRow;

typedef struct RsListing RsListing;

typedef struct
{
  const char *name;
  const char *title; /* This and the next are marked with N_(). */
  const char *empty_title;
  const RsListingColumn *columns;
  guint n_columns;
  guint first_order;          /* A column, which sorts downwards. */
  gboolean lists_all_threads; /* Its rows choose threads, so it must not lose the others. */
  gboolean (*applies) (const RsProfile *profile); /* Must be quick. */
  void (*fill) (RsListing *listing, const RsScope *scope);
} RsListingKind;

struct RsListing
{
  const RsListingKind *kind;
  RsProfile *profile;
  GArray *rows;  /* RsListingRow */
  GArray *cells; /* RsListingCell, row by row. */
  GStringChunk *texts;
  GArray *order; /* guint32: the rows that are no parts, as sorted and filtered. */
  guint32 n_matches;
  double *greatest; /* Per column. */
  guint32 parent;   /* While it is filled: the last row that is no part. */
};

RsListing *rs_listing_new (const RsListingKind *kind, const RsProfile *profile, const RsScope *scope);
void rs_listing_free (RsListing *self);
/* Sorts it, and marks the rows in which any of the terms of @search occurs; @filters leaves out the rest. */
void rs_listing_arrange (RsListing *self, guint column, gboolean descending, const char *search,
                         gboolean filters);

static inline RsListingRow *
rs_listing_get_row (const RsListing *self, guint32 row)
{
  return &g_array_index (self->rows, RsListingRow, row);
}

static inline const RsListingCell *
rs_listing_get_cell (const RsListing *self, guint32 row, guint column)
{
  return &g_array_index (self->cells, RsListingCell, (gsize) row * self->kind->n_columns + column);
}

/* ---- For a kind's fill () ---- */

#define RS_TEXT_CELL(text_) ((RsListingCell){ 0, (text_) })
#define RS_NUMBER_CELL(value_) ((RsListingCell){ (double) (value_), NULL })
#define RS_EMPTY_CELL RS_NUMBER_CELL (__builtin_nan (""))

/* @cells has one for each column, whose texts must live as long as the profile or the listing. The result is
 * valid until the next row is added. */
RsListingRow *rs_listing_add_row (RsListing *self, const RsListingCell *cells, RsProofView view);
RsListingRow *rs_listing_add_part (RsListing *self, const RsListingCell *cells, RsProofView view);
/* Takes @text, which may be NULL, and returns a copy that lives as long as the listing. */
const char *rs_listing_keep (RsListing *self, char *text);

/* rs-process-listings.c and rs-wait-listings.c */
extern const RsListingKind rs_process_listing, rs_thread_listing, rs_syscall_listing;
extern const RsListingKind rs_lock_listing, rs_turn_listing;

G_END_DECLS

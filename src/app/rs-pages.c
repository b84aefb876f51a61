#include "app/rs-pages.h"

#include <glib/gi18n.h>

/* clang-format off */
const RsPage rs_pages[] = {
  /* "tree", "flame", "functions", "stacks" */

  /* "markers", "marker-table", "network" */

  { NULL },
};
/* clang-format on */

GType
rs_pages_get_details_type (RsSelectionKind kind)
{
  if (kind == RS_SELECTION_MARKER || kind == RS_SELECTION_SPAN)
    return G_TYPE_INVALID;

  /* With no selection, these details describe the whole range. */
  return G_TYPE_INVALID;
}

GType
rs_pages_get_source_type (void)
{
  return G_TYPE_INVALID;
}

#include "app/document/rs-stack-navigation.h"

#include "model/stacks/rs-tree-walk.h"

/* A call is left at the present zoom if it takes at least one part in this many of the axis. */
#define VISIBLE_PARTS 20

void
rs_step_matching_node (RsView *view, int direction)
{
  RsDocument *document = rs_view_get_document (view);
  const RsMatches *matches = rs_document_get_matches (document);
  RsNodeIndex node;

  if (matches == NULL)
    return;
  node = rs_call_tree_step_match (rs_document_get_tree (document), matches->funcs,
                                  rs_document_get_selection (document).node, direction);
  if (node != RS_NONE)
    rs_document_select_node (document, node);
}

void
rs_zoom_to_range (RsDocument *document, RsRange range)
{
  gint64 margin_ns = (range.end_ns - range.start_ns) / 8 + 1;

  rs_document_set_viewport (document, (RsRange){ range.start_ns - margin_ns, range.end_ns + margin_ns });
}

void
rs_show_call (RsDocument *document, RsSpanRef call)
{
  RsRange viewport = rs_document_get_viewport (document), range;

  rs_document_select_span (document, call.thread, call.level, call.span);
  rs_document_get_selection_range (document, &range);
  if (range.end_ns - range.start_ns < (viewport.end_ns - viewport.start_ns) / VISIBLE_PARTS)
    rs_zoom_to_range (document, range);
  else
    rs_document_reveal (document, range);
}

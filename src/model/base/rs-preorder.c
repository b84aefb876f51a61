#include "model/base/rs-preorder.h"

RsSubtree *
rs_preorder_new (const guint32 *prefix, guint32 length)
{
  RsSubtree *subtrees = g_new0 (RsSubtree, length);
  guint32 next_root = 0;

  /* First, end counts a row's descendants. */
  for (guint32 i = length; i-- > 0;)
    if (prefix[i] != RS_NONE)
      subtrees[prefix[i]].end += subtrees[i].end + 1;

  /* Then it is the next free number of the subtree, until the last child has taken its own. */
  for (guint32 i = 0; i < length; i++)
    {
      guint32 *next = prefix[i] == RS_NONE ? &next_root : &subtrees[prefix[i]].end;
      guint32 first = *next;

      *next += subtrees[i].end + 1;
      subtrees[i] = (RsSubtree){ first, first + 1 };
    }
  return subtrees;
}

/* A tree of calls on its way from a profile's stacks to RsCallPaths. Equal siblings are not yet merged,
 * so each row still has the category of the stacks that it came from. */
#pragma once

#include "model/stacks/rs-call-paths.h"

G_BEGIN_DECLS

typedef struct
{
  guint32 prefix; /* An earlier row, or RS_NONE. */
  RsFuncIndex func;
  RsCategoryIndex category;
  guint8 inlined;
} RsCallRow;

typedef struct
{
  RsCallPaths *paths; /* For its functions only. */
  RsCallRow *rows;
  guint32 n_rows;
  guint32 *stack_row; /* Per stack; RS_NONE once it is dropped. */
} RsCallRows;

void rs_call_rows_transform (RsCallRows *self, const RsTransform *transform);
void rs_call_rows_filter_frames (RsCallRows *self, RsFrameFilter frames);

G_END_DECLS

/* Draws one-line texts, shortened to fit and shaped once. Get one with rs_view_get_labels (). */
#pragma once

#include <gtk/gtk.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef enum
{
  RS_LABEL_PLAIN = 0, /* Loses its end. */
  /* First loses parameters, then template arguments, then namespaces, then a prefix that many share. */
  RS_LABEL_FUNCTION = 1 << 0,
  RS_LABEL_END = 1 << 1, /* Aligned to the right. */
  RS_LABEL_CENTER = 1 << 2,
  RS_LABEL_BOLD = 1 << 3,
  RS_LABEL_SMALL = 1 << 4,
  RS_LABEL_MIDDLE = 1 << 5, /* Loses its middle, as suits a path or a command. */
} RsLabelFlags;

/* No label is shortened to less than this, so a chart can skip narrower boxes. */
#define RS_LABEL_MIN_WIDTH 24

typedef struct RsLabels RsLabels;

RsLabels *rs_labels_new (PangoContext *context);
void rs_labels_free (RsLabels *self);
/* Where the shared prefixes come from. */
void rs_labels_set_profile (RsLabels *self, RsProfile *profile);

/* Draws @text within @box, centred vertically, with tabular digits and no padding; or nothing, if too little
 * of it fits. Pass the visible part of a box to pin its label. Returns the width that it took. */
float rs_labels_draw (RsLabels *self, GtkSnapshot *snapshot, const char *text, RsLabelFlags flags,
                      const GdkRGBA *color, const graphene_rect_t *box);
/* The width of the whole of @text. */
float rs_labels_measure (RsLabels *self, const char *text, RsLabelFlags flags);
/* What rs_labels_draw () would draw in @width. It is valid until the next call. */
const char *rs_labels_fit (RsLabels *self, const char *text, RsLabelFlags flags, float width);

G_END_DECLS

/* Buttons for the built-in weights that a profile has, and a menu of those that it names itself. They use the
 * action doc.weight. */
#pragma once

#include <gtk/gtk.h>

#include "model/profile/rs-weight.h"

G_BEGIN_DECLS

#define RS_TYPE_WEIGHT_CHOOSER (rs_weight_chooser_get_type ())
G_DECLARE_FINAL_TYPE (RsWeightChooser, rs_weight_chooser, RS, WEIGHT_CHOOSER, GtkBox)

void rs_weight_chooser_update (RsWeightChooser *self, const RsProfile *profile, RsWeight chosen);

/* A narrow one has every weight in its menu. Returns whether it must be updated. */
gboolean rs_weight_chooser_set_narrow (RsWeightChooser *self, gboolean narrow);

G_END_DECLS

/* Rows of a list that show the user's texts. */
#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

/* An activatable row with one line for each of two plain texts. */
AdwActionRow *rs_action_row_new (const char *title, const char *subtitle);

G_END_DECLS

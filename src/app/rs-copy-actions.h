/* The actions that copy a view's table as text, and copy or save a view or the window as a picture. */
#pragma once

#include "app/rs-window.h"

G_BEGIN_DECLS

void rs_window_add_copy_actions (RsWindow *self);

G_END_DECLS

/* The menu of what can be done with the selection, and the words for transforms. */
#pragma once

#include <gtk/gtk.h>

#include "app/document/rs-document.h"

G_BEGIN_DECLS

GMenuModel *rs_selection_menu_new (RsDocument *document);
/* Every transform, as a section for a menu. */
GMenuModel *rs_transform_menu_new (void);
GMenuModel *rs_note_menu_new (void);

/* The accelerator of a transform, as in the Firefox Profiler. */
const char *rs_transform_get_key (RsTransformKind kind);
/* What its chip says: "Focus: parse". */
char *rs_transform_dup_label (const RsTransform *transform, const RsCallPaths *paths);

/* Adds an item that shows @key, which may be NULL. */
void rs_menu_add (GMenu *menu, const char *label, const char *action, const char *key);
/* Adds an item for a user's own text, such as a file's name. */
void rs_menu_add_text (GMenu *menu, const char *text, const char *action, GVariant *target);
/* Opens @menu at a point of @widget. Its actions are sought from there. */
void rs_popup_menu_at (GtkWidget *widget, GMenuModel *menu, double x, double y);
/* A popover that opens on a press takes its release. The gesture then waits for ever, and keeps its widget
 * alive. This frees those of @widget and of all that is in it. */
void rs_reset_gestures (GtkWidget *widget);
/* Closes every open popover in @widget. */
void rs_close_popovers (GtkWidget *widget);

G_END_DECLS

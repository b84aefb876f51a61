/* Asks for the format of an export and how much goes into it, and says what that format cannot hold. It
 * emits "accepted" and closes. */
#pragma once

#include <adwaita.h>

#include "app/document/rs-document.h"
#include "formats/rs-save.h"

G_BEGIN_DECLS

typedef struct
{
  RsFormat format;
  gboolean only_selection; /* What the screen shows: its threads, range, weight, transforms and search. */
  gboolean for_sharing;
} RsExportChoices;

#define RS_TYPE_EXPORT_WINDOW (rs_export_window_get_type ())
G_DECLARE_FINAL_TYPE (RsExportWindow, rs_export_window, RS, EXPORT_WINDOW, AdwWindow)

GtkWindow *rs_export_window_new (RsDocument *document);
RsExportChoices rs_export_window_get_choices (RsExportWindow *self);

/* How a file of this format usually ends. */
const char *rs_format_get_suffix (RsFormat format);

G_END_DECLS

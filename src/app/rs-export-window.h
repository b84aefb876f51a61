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
  gboolean only_selection; /* The selected threads, in the range. */
  gboolean for_sharing;
} RsExportChoices;

/* Sharing renames functions, and the other formats hold samples and not their sums. */
static inline gboolean
rs_export_choices_keep_transforms (RsExportChoices self)
{
  return self.only_selection && !self.for_sharing && rs_format_takes_paths (self.format);
}

#define RS_TYPE_EXPORT_WINDOW (rs_export_window_get_type ())
G_DECLARE_FINAL_TYPE (RsExportWindow, rs_export_window, RS, EXPORT_WINDOW, AdwWindow)

GtkWindow *rs_export_window_new (RsDocument *document);
RsExportChoices rs_export_window_get_choices (RsExportWindow *self);

/* How a file of this format usually ends. */
const char *rs_format_get_suffix (RsFormat format);

G_END_DECLS

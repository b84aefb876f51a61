/* Why a file could not be read. A message gives the place and the cause; the loader adds the file's name. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RS_FORMAT_ERROR (g_quark_from_static_string ("rs-format-error"))

typedef enum
{
  RS_FORMAT_ERROR_FOREIGN, /* Not a profile that Ringside knows. */
  RS_FORMAT_ERROR_TRUNCATED,
  RS_FORMAT_ERROR_CORRUPT,
  RS_FORMAT_ERROR_VERSION,
  RS_FORMAT_ERROR_LIMIT,
} RsFormatError;

G_END_DECLS

/* What a format's writer is given. rs-save.c picks the writer. */
#pragma once

#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef enum
{
  RS_FORMAT_CAPTURE,
  RS_FORMAT_PROCESSED,
  RS_FORMAT_GECKO,
  RS_FORMAT_FOLDED,
  RS_FORMAT_CHROME,
  RS_FORMAT_SVG,
  RS_FORMAT_PPROF,
  RS_N_FORMATS,
} RsFormat;

/* "capture", "processed" and so on, ending in NULL. */
extern const char *const rs_format_names[];

typedef struct
{
  RsFormat format;
  RsWeight weight; /* For the formats that hold only one. */
  GCancellable *cancellable;
} RsSaveOptions;

/* A format's writer. It leaves @stream open. */
typedef gboolean (*RsWriteFunc) (const RsProfile *profile, GOutputStream *stream,
                                 const RsSaveOptions *options, GError **error);
/* Adds a sentence for each kind of thing in @profile that the format cannot hold. */
typedef void (*RsListLossesFunc) (const RsProfile *profile, GStrvBuilder *losses);

G_END_DECLS

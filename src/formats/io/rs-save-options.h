/* What a format's writer is given. rs-save.c picks the writer. */
#pragma once

#include "model/stacks/rs-call-paths.h"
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
  /* For the formats that hold sums: the threads and the range to add up, with that weight; or NULL for all.
   */
  const RsScope *part;
  /* For the same: the profile's stacks after transforms, or NULL. */
  RsCallPaths *paths;
  gboolean inverted;  /* For SVG. */
  const char *search; /* For SVG: what to highlight, or NULL. */
  /* Sums leave out idle time as the window does, and in Gecko's formats a recording's samples have that
   * weight for other tools, where it can be done, and not wall time. */
  gboolean follows_screen;
} RsSaveOptions;

static inline gboolean
rs_format_holds_sums (RsFormat format)
{
  return format == RS_FORMAT_FOLDED || format == RS_FORMAT_SVG || format == RS_FORMAT_PPROF;
}

static inline gboolean
rs_format_is_gecko (RsFormat format)
{
  return format == RS_FORMAT_PROCESSED || format == RS_FORMAT_GECKO;
}

static inline RsCallPaths *
rs_save_options_ref_paths (const RsSaveOptions *self, const RsProfile *profile)
{
  return self->paths != NULL ? rs_call_paths_ref (self->paths) : rs_call_paths_new (profile, NULL);
}

static inline RsStackWeights *
rs_save_options_weigh (const RsSaveOptions *self, const RsProfile *profile, const RsScope *scope)
{
  return (self->follows_screen ? rs_stack_weights_new_without_idle : rs_stack_weights_new) (profile, scope);
}

static inline guint32
rs_save_options_count_threads (const RsSaveOptions *self, const RsProfile *profile)
{
  return self->part != NULL ? self->part->n_threads : profile->n_threads;
}

static inline RsThreadIndex
rs_save_options_get_thread (const RsSaveOptions *self, guint32 place)
{
  return self->part != NULL ? self->part->threads[place] : place;
}

static inline RsRange
rs_save_options_get_range (const RsSaveOptions *self)
{
  return self->part != NULL ? self->part->range : RS_RANGE_ALL;
}

/* A format's writer. It leaves @stream open. */
typedef gboolean (*RsWriteFunc) (const RsProfile *profile, GOutputStream *stream,
                                 const RsSaveOptions *options, GError **error);
/* Adds a sentence for each kind of thing in @profile that the format cannot hold. */
typedef void (*RsListLossesFunc) (const RsProfile *profile, GStrvBuilder *losses);

G_END_DECLS

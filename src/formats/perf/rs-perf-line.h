/* The syntax of the lines that `perf script` prints. Its -F option can leave out any part of them:
 *
 *   COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: DETAILS ADDRESS SYMBOL+OFFSET (OBJECT)    a header
 *           ADDRESS SYMBOL+OFFSET (OBJECT)                          a frame of its call chain
 *     FILE:LINE                                                     the source of the frame before
 *
 * Parts that are absent are empty. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

typedef struct
{
  RsText comm, pid, tid, event;
  RsText details;
  RsText frame;   /* Of a sample without a call chain. */
  gint64 time_ns; /* Or RS_NO_TIME. */
  gint64 period;  /* Or 0. */
} RsPerfHeader;

typedef struct
{
  RsText address, symbol, object;
  gboolean inlined;
} RsPerfFrame;

typedef struct
{
  RsText file;
  guint32 line;
  gboolean inlined;
} RsPerfSource;

/* Fails if the line has no time. */
gboolean rs_perf_parse_timed_header (RsText line, RsPerfHeader *out);
/* Without a time, nearly any text passes for a header. This fails if it has no thread id, event or frame,
 * but fills @out all the same. */
gboolean rs_perf_parse_untimed_header (RsText line, RsPerfHeader *out);
gboolean rs_perf_parse_frame (RsText line, RsPerfFrame *out);
gboolean rs_perf_parse_source (RsText line, RsPerfSource *out);
/* Digits alone, up to 18 of them. */
gboolean rs_perf_parse_number (RsText word, gint64 *out);

G_END_DECLS

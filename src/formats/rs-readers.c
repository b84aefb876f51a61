#include "formats/rs-readers.h"

#include <string.h>

#include "formats/callgraph/rs-callgrind.h"
#include "formats/callgraph/rs-pstats.h"
#include "formats/capture/rs-capture.h"
#include "formats/gecko/rs-gecko.h"
#include "formats/io/rs-lines.h"
#include "formats/jfr/rs-jfr.h"
#include "formats/perf/rs-perf-data.h"
#include "formats/perfetto/rs-perfetto.h"
#include "formats/simpleperf/rs-simpleperf.h"
#include "formats/sysprof/rs-sysprof.h"

static gboolean
read_capture (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (builder);

  for (gsize offset = 0; offset < input->size; offset += RS_INPUT_POLL_BYTES)
    if (!rs_input_poll (input, offset, error)
        || !rs_capture_decoder_feed (decoder, (const guint8 *) input->data + offset,
                                     MIN (input->size - offset, RS_INPUT_POLL_BYTES), error))
      return FALSE;
  if (input->options.out_is_replaceable != NULL)
    *input->options.out_is_replaceable = input->path != NULL && rs_capture_decoder_has_all (decoder);
  return rs_capture_decoder_finish (decoder, error);
}

/* A frame may be named like perf's magic. The size of the header follows it, in 64 bits of which only the
 * lowest byte is used, and no text has such zeros. */
static gboolean
sniff_perf_data (const char *data, gsize size)
{
  gsize start = strlen (RS_PERF_DATA_MAGIC), end = start + sizeof (guint64);
  gboolean is_swapped = rs_text_has_prefix ((RsText){ data, size }, RS_PERF_DATA_SWAPPED_MAGIC);

  for (gsize i = start; i < MIN (size, end); i++)
    if (data[i] != '\0' && i != (is_swapped ? end - 1 : start))
      return FALSE;
  return is_swapped || rs_text_has_prefix ((RsText){ data, size }, RS_PERF_DATA_MAGIC);
}

/* A format has either a signature or a function that looks at the start of a file. */
typedef struct
{
  RsReadFunc read;
  const char *magic;
  gsize length;
  gboolean (*sniff) (const char *data, gsize size);
} Reader;

#define MAGIC(bytes) .magic = (bytes), .length = sizeof (bytes) - 1

static const Reader readers[] = {
  { read_capture, MAGIC (RS_CAPTURE_MAGIC) },           { rs_jslb_read, MAGIC (RS_JSLB_MAGIC) },
  { rs_perf_data_read, .sniff = sniff_perf_data },      { rs_jfr_read, MAGIC (RS_JFR_MAGIC) },
  { rs_simpleperf_read, .sniff = rs_simpleperf_sniff }, { rs_sysprof_read, MAGIC (RS_SYSPROF_MAGIC) },
  { rs_pstats_read, .sniff = rs_pstats_sniff },         { rs_perfetto_read, .sniff = rs_perfetto_sniff },
  { rs_callgrind_read, .sniff = rs_callgrind_sniff },
};

RsReadFunc
rs_readers_find (const char *data, gsize size)
{
  for (const Reader *row = readers; row < readers + G_N_ELEMENTS (readers); row++)
    if (row->sniff != NULL ? row->sniff (data, size)
                           : size >= row->length && memcmp (data, row->magic, row->length) == 0)
      return row->read;
  return NULL;
}

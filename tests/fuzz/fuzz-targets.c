#include <zstd.h>

#include "formats/capture/rs-capture.h"
#include "formats/perf/rs-perf-data.h"
#include "formats/rs-load.h"
#include "fuzz.h"

void
rs_fuzz_load (const guint8 *data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) profile = rs_profile_load_bytes (bytes, NULL, &error);

  g_assert_true ((profile == NULL) == (error != NULL));
  if (profile != NULL)
    rs_fuzz_exercise (profile, size);
}

static void
append_chunk (GByteArray *capture, const guint8 *data, gsize size)
{
  static ZSTD_CCtx *zstd;
  gsize room = ZSTD_compressBound (size);
  g_autofree guint8 *frame = g_malloc (room);
  guint32 frame_size;

  if (zstd == NULL)
    {
      zstd = ZSTD_createCCtx ();
      ZSTD_CCtx_setParameter (zstd, ZSTD_c_checksumFlag, 1);
    }
  frame_size = ZSTD_compress2 (zstd, frame, room, data, size);
  g_byte_array_append (capture, (const guint8 *) &(guint32){ GUINT32_TO_LE (frame_size) }, sizeof frame_size);
  g_byte_array_append (capture, frame, frame_size);
}

void
rs_fuzz_capture (const guint8 *data, gsize size)
{
  g_autoptr (GByteArray) capture = g_byte_array_new ();

  rs_capture_encode_header (capture);
  for (gsize at = 0; at + 2 <= size;)
    {
      gsize length = MIN ((gsize) (data[at] | data[at + 1] << 8), size - at - 2);

      append_chunk (capture, data + at + 2, length);
      at += 2 + length;
    }
  rs_fuzz_load (capture->data, capture->len);
}

void
rs_fuzz_perf_data (const guint8 *data, gsize size)
{
  g_autoptr (GString) file =
      g_string_append_len (g_string_new (RS_PERF_DATA_MAGIC), (const char *) data, size);
  g_autofree char *path = g_strdup (g_getenv ("PATH"));

  g_setenv ("PATH", STAND_IN_FOLDER, TRUE);
  rs_fuzz_load ((const guint8 *) file->str, file->len);
  g_setenv ("PATH", path ?: "", TRUE);
}

const RsFuzzTarget *
rs_fuzz_find_target (const char *name)
{
  static const RsFuzzTarget targets[] = {
    { "load", rs_fuzz_load }, { "capture", rs_fuzz_capture }, { "perf-data", rs_fuzz_perf_data },
    { "elf", rs_fuzz_elf },   { "ring", rs_fuzz_ring },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (targets); i++)
    if (g_strcmp0 (targets[i].name, name) == 0)
      return &targets[i];
  g_error ("There is no fuzz target “%s”", name);
}

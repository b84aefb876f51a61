/* gzip is what large profiles come in, and ISA-L unpacks it several times as fast as libarchive's zlib. */
#include "formats/io/rs-unpacker.h"

#include <glib/gi18n-lib.h>
#include <isa-l/igzip_lib.h>

typedef struct
{
  RsUnpacker base;
  const char *data;
  gsize size;
  struct inflate_state state;
} Gzip;

static void
begin_member (Gzip *self)
{
  isal_inflate_init (&self->state);
  self->state.crc_flag = ISAL_GZIP;
}

static gboolean
check_inflated (int status, gboolean starved, gsize offset, GError **error)
{
  if (status == ISAL_INCORRECT_CHECKSUM)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                         _ ("The gzip data is damaged: its checksum is wrong"));
  else if (status != ISAL_DECOMP_OK)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                 _ ("The gzip data is damaged near byte %zu"), offset);
  else if (starved)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                 _ ("The gzip data is truncated: it ends after %zu bytes"), offset);
  return status == ISAL_DECOMP_OK && !starved;
}

static gssize
read_gzip (RsUnpacker *base, char *buffer, gsize size, GError **error)
{
  Gzip *self = (Gzip *) base;
  struct inflate_state *state = &self->state;

  state->avail_out = size;
  while (state->avail_out == size)
    {
      gboolean starved;
      int status;

      if (state->block_state == ISAL_BLOCK_FINISH)
        {
          if (strncmp (self->data + base->offset, "\x1f\x8b", 2) != 0)
            return 0;
          begin_member (self);
        }
      state->next_in = (guint8 *) self->data + base->offset;
      state->avail_in = MIN (self->size - base->offset, G_MAXINT32);
      state->next_out = (guint8 *) buffer;
      state->avail_out = size;
      status = isal_inflate (state);
      base->offset = (const char *) state->next_in - self->data;
      starved = base->offset == self->size && state->avail_out > 0 && state->block_state != ISAL_BLOCK_FINISH;
      if (!check_inflated (status, starved, base->offset, error))
        return -1;
    }
  return (gssize) (size - state->avail_out);
}

static void
free_gzip (RsUnpacker *base)
{
  g_free (base);
}

RsUnpacker *
rs_gzip_unpacker_new (const char *data, gsize size, GError **error)
{
  Gzip *self = g_new (Gzip, 1);

  self->base = (RsUnpacker){ read_gzip, free_gzip };
  self->data = data;
  self->size = size;
  begin_member (self);
  return &self->base;
}

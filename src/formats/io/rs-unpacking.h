/* Unpacks a file within the limits. JSON is unpacked by a second thread while it is parsed, so that it costs
 * no time, and so that what has been parsed need not stay in memory. */
#pragma once

#include "formats/io/rs-input.h"
#include "formats/io/rs-unpacker.h"

G_BEGIN_DECLS

/* A packed file may grow to RS_UNPACKING_FREE_SIZE, or RS_UNPACKING_MAX_RATIO times, whichever is more.
 * Profiles grow 5 to 50 times. */
#define RS_UNPACKING_FREE_SIZE ((gsize) 128 << 20)
#define RS_UNPACKING_MAX_RATIO 400

/* Takes @unpacker, which reads @packed, whose data @owner holds. It fails rather than give more than
 * @max_size bytes. */
RsUnpacking *rs_unpacking_new (RsUnpacker *unpacker, const RsInput *packed, GBytes *owner, gsize max_size);
void rs_unpacking_free (RsUnpacking *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsUnpacking, rs_unpacking_free)

/* An RsFillFunc whose @data is an RsUnpacking, for unpacking on the caller's thread. */
gssize rs_unpacking_read (gpointer data, char *buffer, gsize size, GError **error);

/* Goes on with a thread, after the @head that was read so far, and makes @input the text that is to come.
 * FALSE if the system has no room for that; then nothing has changed. */
gboolean rs_unpacking_start (RsUnpacking *self, const char *head, gsize head_size, RsInput *input);

/* Waits until input->ready lies beyond @offset, or the text is whole and input->size is true. */
gboolean rs_unpacking_await (RsUnpacking *self, RsInput *input, gsize offset, GError **error);
/* The share of the text that lies before @offset, as far as can be told by now. */
double rs_unpacking_get_share (RsUnpacking *self, gsize offset);
void rs_unpacking_discard (RsUnpacking *self, gsize from, gsize to);

G_END_DECLS

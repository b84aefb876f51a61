/* Packets, and the sequences that they belong to. */
#include "formats/perfetto/rs-perfetto-private.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/io/rs-unpacking.h"
#include "model/markers/rs-marker.h"

#define SNIFFED_PACKETS 32
/* Perfetto packs at most 512 kB at a time, which grow to a few MB. */
#define MAX_UNPACKED_PACKET (256 << 20)

typedef struct
{
  RsPerfetto reader;
  RsInput *input;
  GError *error;
  GByteArray *unpacked;
  gint64 unpacked_left;
  struct libdeflate_decompressor *inflater;
  ZSTD_DCtx *zstd;
} Stream;

static gboolean
is_evidence (const RsProto *field)
{
  switch (field->number)
    {
    case PACKET_SEQUENCE:
    case PACKET_TIME:
      return field->type == RS_WIRE_VARINT;
    case PACKET_TRACK:
    case PACKET_CONFIG:
    case PACKET_DEFLATED:
    case PACKET_ZSTD:
      return field->type == RS_WIRE_BYTES;
    case PACKET_FTRACE: /* It begins with its CPU. */
      return field->length > 2 && rs_proto_text (field).data[0] == BUNDLE_CPU << 3;
    default:
      return FALSE;
    }
}

/* The format has no signature. This asks for packets and nothing else, all well formed, and for a field that
 * only a trace would have there. */
gboolean
rs_perfetto_sniff (const char *data, gsize size)
{
  gboolean is_cut = FALSE, is_damaged = FALSE, has_evidence = FALSE;
  RsProto packet = rs_proto_open ((RsText){ data, size }, &is_cut);

  for (guint i = 0; i < SNIFFED_PACKETS && packet.at < packet.end && !is_damaged; i++)
    {
      is_damaged = *packet.at != (TRACE_PACKET << 3 | RS_WIRE_BYTES);
      if (!is_damaged && rs_proto_next (&packet))
        for (RsProto field = rs_proto_open (rs_proto_text (&packet), &is_damaged); rs_proto_next (&field);)
          {
            is_damaged |= field.number == 0;
            has_evidence |= is_evidence (&field);
          }
    }
  /* Text that begins with an empty line may pass for one packet, but has no control characters. */
  for (gsize i = 0; i < MIN (size, 4096) && has_evidence && !is_damaged; i++)
    if ((guchar) data[i] < '\t')
      return TRUE;
  return FALSE;
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (*(const gint64 *) a, *(const gint64 *) b);
}

void
rs_perfetto_sort_by_time (GArray *array)
{
  gsize size = g_array_get_element_size (array);

  for (gsize i = 1; i < array->len; i++)
    if (compare_times (array->data + (i - 1) * size, array->data + i * size) > 0)
      {
        g_array_sort (array, compare_times);
        return;
      }
}

/* ---- Sequences ---- */

static void
free_sequence (gpointer data)
{
  RsPerfettoSequence *sequence = data;

  rs_id_map_clear (&sequence->interned);
  g_array_unref (sequence->default_extra_tracks[0]);
  g_array_unref (sequence->default_extra_tracks[1]);
  g_free (sequence);
}

static void
clear_defaults (RsPerfettoSequence *sequence)
{
  sequence->default_clock = 0;
  sequence->default_track = 0;
  g_array_set_size (sequence->default_extra_tracks[0], 0);
  g_array_set_size (sequence->default_extra_tracks[1], 0);
  sequence->perf_measure = sequence->sample_measure = (RsPerfettoMeasure){ RS_NONE };
}

static void
clear_state (RsPerfetto *self, RsPerfettoSequence *sequence)
{
  rs_id_map_clear (&sequence->interned);
  clear_defaults (sequence);
  sequence->epoch = ++self->n_epochs;
  sequence->lacks_state = FALSE;
}

static RsPerfettoSequence *
find_sequence (RsPerfetto *self, guint64 id)
{
  guint32 *number = rs_id_map_ensure (&self->sequence_ids, 0, id);
  RsPerfettoSequence *sequence;

  if (*number != RS_NONE)
    return g_ptr_array_index (self->sequences, *number);
  sequence = g_new0 (RsPerfettoSequence, 1);
  sequence->number = *number = self->sequences->len;
  sequence->default_extra_tracks[0] = g_array_new (FALSE, FALSE, sizeof (guint64));
  sequence->default_extra_tracks[1] = g_array_new (FALSE, FALSE, sizeof (guint64));
  clear_state (self, sequence);
  sequence->lacks_state = TRUE;
  g_ptr_array_add (self->sequences, sequence);
  return sequence;
}

static void
read_defaults (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto field)
{
  clear_defaults (sequence);
  while (rs_proto_next (&field))
    {
      RsProto inner = rs_proto_enter (&field);

      if (field.number == DEFAULTS_CLOCK)
        sequence->default_clock = field.value;
      else if (field.number == DEFAULTS_TRACK_EVENT)
        rs_perfetto_read_event_defaults (sequence, inner);
      else if (field.number == DEFAULTS_PERF_SAMPLE)
        {
          inner = rs_proto_find (inner, PERF_DEFAULTS_TIMEBASE);
          sequence->perf_measure = rs_perfetto_read_timebase (self, rs_proto_enter (&inner));
        }
      else if (field.number == DEFAULTS_STACK_SAMPLE)
        {
          inner = rs_proto_find (inner, SAMPLE_DEFAULTS_MEASURE);
          sequence->sample_measure = rs_perfetto_read_measure (self, rs_proto_enter (&inner));
        }
    }
}

/* ---- Packets ---- */

typedef struct
{
  guint64 sequence, time, clock, flags;
  gboolean has_time, follows_loss, has_state, is_snapshot;
  RsProto content;
} Envelope;

static void read_packet (Stream *stream, RsProto fields, gboolean was_packed);

/* Sets *out_lacks_room if that is why it failed. */
static gboolean
try_unpacking (Stream *self, const RsProto *field, gsize *out_size, gboolean *out_lacks_room)
{
  RsText packed = rs_proto_text (field);
  enum libdeflate_result result;

  if (field->number == PACKET_ZSTD)
    {
      self->zstd = self->zstd ?: ZSTD_createDCtx ();
      *out_size = ZSTD_decompressDCtx (self->zstd, self->unpacked->data, self->unpacked->len, packed.data,
                                       packed.length);
      *out_lacks_room = ZSTD_getErrorCode (*out_size) == ZSTD_error_dstSize_tooSmall;
      return !ZSTD_isError (*out_size);
    }
  self->inflater = self->inflater ?: libdeflate_alloc_decompressor ();
  result = libdeflate_zlib_decompress (self->inflater, packed.data, packed.length, self->unpacked->data,
                                       self->unpacked->len, out_size);
  *out_lacks_room = result == LIBDEFLATE_INSUFFICIENT_SPACE;
  return result == LIBDEFLATE_SUCCESS;
}

static void
read_packed (Stream *self, const RsProto *field)
{
  gboolean ok, lacks_room;
  gsize size = 0;

  g_byte_array_set_size (self->unpacked, MAX (self->unpacked->len, 1 << 16));
  while (!(ok = try_unpacking (self, field, &size, &lacks_room)) && lacks_room
         && self->unpacked->len < MIN (MAX_UNPACKED_PACKET, self->unpacked_left))
    g_byte_array_set_size (self->unpacked, self->unpacked->len * 2);
  if (lacks_room || (ok && (self->unpacked_left -= (gint64) size) < 0))
    g_set_error (&self->error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                 _ ("The trace’s packets unpack to more than %d times its size, or one to more than 256 MB"),
                 RS_UNPACKING_MAX_RATIO);
  else if (!ok)
    self->reader.is_damaged = TRUE;
  else
    for (RsProto packet =
             rs_proto_open ((RsText){ (const char *) self->unpacked->data, size }, field->damaged);
         rs_proto_next (&packet);)
      read_packet (self, rs_proto_enter (&packet), TRUE);
}

static void
read_timed_content (RsPerfetto *self, const RsPerfettoPacket *packet, guint32 number, RsProto content)
{
  if (packet->time_ns == RS_NO_TIME
      || (number != PACKET_PERF_SAMPLE && number != PACKET_STACK_SAMPLE && number != PACKET_TASK_STATE
          && number != PACKET_PROCESS_STATS))
    self->n_left_out++;
  else if (number == PACKET_PERF_SAMPLE)
    rs_perfetto_read_perf_sample (self, packet, content);
  else if (number == PACKET_STACK_SAMPLE)
    rs_perfetto_read_stack_sample (self, packet, content);
  else if (number == PACKET_TASK_STATE)
    rs_perfetto_read_task_state (self, packet, content);
  else
    rs_perfetto_read_process_stats (self, packet, content);
}

static void
read_content (RsPerfetto *self, const RsPerfettoPacket *packet, const RsProto *field)
{
  RsProto content = rs_proto_enter (field);

  switch (field->number)
    {
    case 0:
      break;
    case PACKET_TRACK_EVENT:
      rs_perfetto_read_event (self, packet, content);
      break;
    case PACKET_TRACK:
      rs_perfetto_read_track (self, packet->sequence, content);
      break;
    case PACKET_PROCESS:
      rs_perfetto_read_process (self, content);
      break;
    case PACKET_THREAD:
      rs_perfetto_read_thread (self, packet->sequence, content);
      break;
    case PACKET_PROCESS_TREE:
      rs_perfetto_read_process_tree (self, content);
      break;
    case PACKET_FTRACE:
      rs_perfetto_read_ftrace (self, content);
      break;
    case PACKET_STREAMED_SAMPLES:
      rs_perfetto_read_streamed_samples (self, packet, content);
      break;
    default:
      read_timed_content (self, packet, field->number, content);
    }
}

static inline Envelope
open_envelope (RsProto field)
{
  Envelope envelope = { .content = { field.end, field.end, field.damaged } };

  while (rs_proto_next (&field))
    switch (field.number)
      {
      case PACKET_SEQUENCE:
        envelope.sequence = field.value;
        break;
      case PACKET_TIME:
        envelope.time = field.value;
        envelope.has_time = TRUE;
        break;
      case PACKET_CLOCK:
        envelope.clock = field.value;
        break;
      case PACKET_FLAGS:
        envelope.flags |= field.value;
        break;
      case PACKET_CLEARS_STATE:
        envelope.flags |= field.value != 0 ? FLAG_CLEARS_STATE : 0;
        break;
      case PACKET_FOLLOWS_LOSS:
        envelope.follows_loss = field.value != 0;
        break;
      case PACKET_INTERNED:
      case PACKET_DEFAULTS:
      case PACKET_CLOCK_SNAPSHOT:
        envelope.has_state = TRUE;
        envelope.is_snapshot |= field.number == PACKET_CLOCK_SNAPSHOT;
        break;
      case PACKET_TRACK_EVENT:
      case PACKET_TRACK:
      case PACKET_PROCESS:
      case PACKET_THREAD:
      case PACKET_PROCESS_TREE:
      case PACKET_PROCESS_STATS:
      case PACKET_FTRACE:
      case PACKET_TASK_STATE:
      case PACKET_PERF_SAMPLE:
      case PACKET_STACK_SAMPLE:
      case PACKET_STREAMED_SAMPLES:
      case PACKET_DEFLATED:
      case PACKET_ZSTD:
      /* These are only counted. The rest tell of the device and the tracing. */
      case PACKET_HEAP_PROFILE:
      case PACKET_HEAP_GRAPH:
      case PACKET_GPU_STAGE:
      case PACKET_LOG:
        envelope.content = field;
        break;
      default:
        break;
      }
  return envelope;
}

static void
read_state (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto field)
{
  while (rs_proto_next (&field))
    if (field.number == PACKET_INTERNED)
      rs_perfetto_read_interned (self, sequence, rs_proto_enter (&field));
    else if (field.number == PACKET_DEFAULTS)
      read_defaults (self, sequence, rs_proto_enter (&field));
    else if (field.number == PACKET_CLOCK_SNAPSHOT)
      rs_perfetto_read_snapshot (self, sequence, rs_proto_enter (&field));
}

static void
read_packet (Stream *stream, RsProto fields, gboolean was_packed)
{
  RsPerfetto *self = &stream->reader;
  Envelope envelope = open_envelope (fields);
  guint n_sequences = self->sequences->len;
  RsPerfettoPacket packet = { find_sequence (self, envelope.sequence), RS_NO_TIME };
  RsPerfettoSequence *sequence = packet.sequence;

  /* The first packet of a sequence always claims to follow a loss. */
  if (envelope.follows_loss && sequence->number < n_sequences)
    self->has_losses = sequence->lacks_state = TRUE;
  if (envelope.flags & FLAG_CLEARS_STATE)
    clear_state (self, sequence);
  if (envelope.flags & FLAG_NEEDS_STATE && sequence->lacks_state)
    {
      self->has_losses = TRUE;
      return;
    }
  if (envelope.has_state)
    read_state (self, sequence, fields);
  if (envelope.has_time && !envelope.is_snapshot)
    packet.time_ns =
        rs_perfetto_convert_time (self, sequence, envelope.clock ?: sequence->default_clock, envelope.time);
  if (envelope.content.number != PACKET_DEFLATED && envelope.content.number != PACKET_ZSTD)
    read_content (self, &packet, &envelope.content);
  else if (was_packed)
    self->is_damaged = TRUE;
  else
    read_packed (stream, &envelope.content);
}

/* ---- The file ---- */

static gboolean
read_packets (Stream *self)
{
  RsInput *input = self->input;
  gboolean is_cut = FALSE;
  RsProto packet = rs_proto_open ((RsText){ input->data, input->size }, &is_cut);
  gsize next_poll = 0;

  while (self->error == NULL && packet.at < packet.end
         && rs_input_poll_at (input, (const char *) packet.at, &next_poll, &self->error))
    {
      gsize offset = (const char *) packet.at - input->data;

      self->reader.is_damaged = *packet.at != (TRACE_PACKET << 3 | RS_WIRE_BYTES);
      if (!self->reader.is_damaged && rs_proto_next (&packet))
        read_packet (self, rs_proto_open (rs_proto_text (&packet), &self->reader.is_damaged), FALSE);
      if (self->reader.is_damaged && self->error == NULL)
        g_set_error (&self->error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                     _ ("The file is damaged near byte %zu"), offset);
    }
  if (is_cut)
    rs_builder_add_warning (self->reader.builder, N_ ("The file is cut short. Its whole records are shown."));
  return self->error == NULL;
}

static gboolean
finish (RsPerfetto *self, GError **error)
{
  if (self->start_ns > self->end_ns)
    {
      g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN,
                           _ ("The Perfetto trace has no slices, counters, thread states or samples. "
                              "“traceconv profile” converts a heap profile to pprof"));
      return FALSE;
    }
  if (!rs_perfetto_finish_slices (self, error))
    return FALSE;
  rs_perfetto_finish_states (self);
  rs_perfetto_finish_tracks (self);
  if (self->has_losses)
    rs_builder_add_warning (self->builder,
                            N_ ("Some of the trace was lost or overwritten while it was recorded."));
  if (self->n_lone_ends > 0)
    rs_builder_add_plural_warning (self->builder, "%u slice has an end but no begin, and is left out.",
                                   "%u slices have an end but no begin, and are left out.", self->n_lone_ends,
                                   self->n_lone_ends);
  if (self->n_left_out > 0)
    rs_builder_add_plural_warning (self->builder,
                                   "%u event has no time or is of a kind that Ringside does not show.",
                                   "%u events have no time or are of kinds that Ringside does not show.",
                                   self->n_left_out, self->n_left_out);
  return TRUE;
}

static void
clear_reader (RsPerfetto *self)
{
  RsIdMap *maps[] = { &self->sequence_ids,  &self->track_ids,        &self->task_ids,  &self->clock_ids,
                      &self->process_names, &self->process_commands, &self->processes, &self->running,
                      &self->weights,       &self->categories };

  for (gsize i = 0; i < G_N_ELEMENTS (maps); i++)
    rs_id_map_clear (maps[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (self->numbers); i++)
    g_array_unref (self->numbers[i]);
  g_ptr_array_unref (self->sequences);
  g_ptr_array_unref (self->tracks);
  g_ptr_array_unref (self->tasks);
  g_ptr_array_unref (self->clocks);
  g_array_unref (self->measures);
  g_string_free (self->text, TRUE);
  rs_table_clear (&self->staging.fields.rows, &rs_field_layout);
}

gboolean
rs_perfetto_read (RsInput *input, RsBuilder *builder, GError **error)
{
  Stream self = {
    .reader = { .builder = builder,
                .start_ns = RS_MAX_TIME,
                .end_ns = -RS_MAX_TIME,
                .sequences = g_ptr_array_new_with_free_func (free_sequence),
                .tracks = g_ptr_array_new_with_free_func (rs_perfetto_track_free),
                .tasks = g_ptr_array_new_with_free_func (rs_perfetto_task_free),
                .clocks = g_ptr_array_new_with_free_func (rs_perfetto_clock_free),
                .measures = g_array_new (FALSE, FALSE, sizeof (RsPerfettoMeasure)),
                .text = g_string_new (NULL) },
    .input = input,
    .unpacked = g_byte_array_new (),
    .unpacked_left =
        (gint64) CLAMP (input->size * RS_UNPACKING_MAX_RATIO, RS_UNPACKING_FREE_SIZE, RS_FILE_BYTES_MAX_SIZE),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (self.reader.numbers); i++)
    self.reader.numbers[i] = g_array_new (FALSE, FALSE, sizeof (guint64));
  rs_import_set_source (builder, "Perfetto");
  if (read_packets (&self))
    finish (&self.reader, &self.error);

  clear_reader (&self.reader);
  g_byte_array_unref (self.unpacked);
  libdeflate_free_decompressor (self.inflater);
  ZSTD_freeDCtx (self.zstd);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}

/* Plays a program that writes anything into its rings, for a real collector to read. */
#include "collector/rs-collector-private.h"
#include "fuzz.h"
#include "recorder/protocol/rs-call-events.h"
#include "recorder/protocol/rs-events.h"

/* No process has this id, so the collector finds nothing to read or to signal. */
#define PID 0x7f000000
/* The recording began this long ago, so that events which count their time on from there are in the past. */
#define AGE_NS (10 * RS_NS_PER_S)

/* An input is a run of pieces: one of these, a count of words, and the words. */
typedef enum
{
  RING_PROCESS,
  RING_NAMES,
  RING_SAMPLES,
  RING_EVENTS,
  RING_VALUES,
  N_RINGS,
  DRAIN = N_RINGS,
} Piece;

static void
say_nothing (const char *message, gboolean is_error)
{
}

static void
claim_slots (RsCollector *collector, RsRingWriter writers[N_RINGS])
{
  RsSession *session = collector->session;
  RsProcessSlot *process = rs_session_claim_process (session);
  RsThreadSlot *thread = rs_session_claim_thread (session);
  RsRing *rings[] = { &process->ring, &process->names, &thread->samples, &thread->events, &thread->values };
  guint64 time_word = (guint64) collector->profile->origin_ns << RS_WORD_KIND_BITS | RS_WORD_TIME;

  process->pid = thread->pid = thread->tid = PID;
  process->start_ns = thread->start_ns = collector->profile->origin_ns;
  thread->process = process - session->processes;
  thread->has_timer = TRUE;
  process->state = thread->state = RS_SLOT_LIVE;
  for (Piece ring = 0; ring < N_RINGS; ring++)
    rs_ring_writer_init (&writers[ring], session, rings[ring]);
  rs_ring_writer_append (&writers[RING_EVENTS], &time_word, sizeof time_word);
}

static void
play (RsCollector *collector, const guint8 *data, gsize size)
{
  RsRingWriter writers[N_RINGS];

  claim_slots (collector, writers);
  for (gsize at = 0; at + 2 <= size;)
    {
      Piece piece = data[at] % (N_RINGS + 1);
      gsize n_words = MIN (data[at + 1], (size - at - 2) / 8);
      guint64 words[G_MAXUINT8];

      memcpy (words, data + at + 2, n_words * 8);
      if (piece == DRAIN)
        rs_session_reader_drain (collector->session_reader);
      else if (n_words > 0)
        rs_ring_writer_append (&writers[piece], words, n_words * 8);
      at += 2 + n_words * 8;
    }
  rs_session_reader_drain (collector->session_reader);
}

RsProfile *
rs_fuzz_decode_rings (const guint8 *data, gsize size)
{
  g_auto (RsRecordOptions) options = { .output = g_strdup ("/dev/null") };
  g_autoptr (GError) error = NULL;
  g_autoptr (RsCollector) collector = NULL;
  RsLiveProcess *process;
  RsSession *session;

  if (rs_record_options_check (&options, &error))
    collector = rs_collector_new (&options, say_nothing, &error);
  g_assert_no_error (error);
  /* It has blocked the signals that would stop the fuzzer. */
  sigprocmask (SIG_SETMASK, &collector->program.inheritance.blocked_signals, NULL);
  collector->profile->origin_ns = rs_now_ns () - AGE_NS;
  session = rs_session_create ("", RS_NS_PER_MS);
  g_assert_nonnull (session);
  session->uses_tsc = FALSE;
  collector->calls =
      rs_call_tracer_new (&options.trace, collector->images->modules, collector->profile->symbolizer, NULL);
  rs_collector_set_session (collector, session);

  play (collector, data, size);
  if ((process = rs_roster_find_process (collector->roster, PID)) != NULL)
    rs_process_end (process, TRUE);
  rs_events_finish (collector->events, rs_now_ns ());
  return rs_builder_finish (collector->profile->builder, NULL);
}

void
rs_fuzz_ring (const guint8 *data, gsize size)
{
  g_autoptr (RsProfile) profile = rs_fuzz_decode_rings (data, size);

  rs_fuzz_exercise (profile, size % 2 == 0 ? RS_FORMAT_CAPTURE : size / 2);
}

/* ---- The seed ---- */

/* A piece of @head and then @tail, padded to whole words. */
static void
add_piece (GByteArray *seed, Piece piece, gconstpointer head, gsize head_size, gconstpointer tail,
           gsize tail_size)
{
  static const guint8 padding[8];
  gsize size = rs_align8 (head_size + tail_size);

  g_byte_array_append (seed, (const guint8[]){ piece, size / 8 }, 2);
  g_byte_array_append (seed, head, head_size);
  g_byte_array_append (seed, tail, tail_size);
  g_byte_array_append (seed, padding, size - head_size - tail_size);
}

static void
add_name (GByteArray *seed, RsNameKind kind, guint32 argument, const char *texts, gsize length)
{
  RsNameRecord record = { { rs_align8 (sizeof record + length), kind }, argument, length };

  add_piece (seed, RING_NAMES, &record, sizeof record, texts, length);
}

static void
add_word (GByteArray *seed, RsWordKind kind, guint64 payload, gconstpointer data, gsize size)
{
  guint64 word =
      kind | payload << RS_WORD_KIND_BITS | (guint64) 1000 << (RS_WORD_KIND_BITS + RS_WORD_PAYLOAD_BITS);

  add_piece (seed, RING_EVENTS, &word, sizeof word, data, size);
}

static void
add_event (GByteArray *seed, RsEventType type, gconstpointer data, gsize size)
{
  add_word (seed, RS_WORD_EVENT, type | rs_align8 (size) / 8 << RS_EVENT_TYPE_BITS, data, size);
}

#define ADD_NAME(seed, kind, argument, texts) add_name (seed, kind, argument, texts, sizeof (texts))
#define ADD_EVENT(seed, type, ...) add_event (seed, type, &(__VA_ARGS__), sizeof (__VA_ARGS__))

enum
{
  CATEGORY = RS_FIRST_NAME,
  TEXT,
  COUNTER,
  TYPE,
  SCRIPT,
};

static void
add_names (GByteArray *seed)
{
  ADD_NAME (seed, RS_NAME_CATEGORY, 2, "Work");
  ADD_NAME (seed, RS_NAME_TEXT, CATEGORY, "step");
  ADD_NAME (seed, RS_NAME_COUNTER, 0, "queue\0Work\0Its length");
  ADD_NAME (seed, RS_NAME_TYPE, 3, "Job\0{marker.data.n}\0\0\0n\0Number\0\0OA");
  ADD_NAME (seed, RS_NAME_SCRIPT, 0,
            "f\0a.js\0"
            "1:2");
}

static void
add_samples (GByteArray *seed)
{
  static const char path[] = "/nonexistent/program";
  RsCommandRecord command = { { rs_align8 (sizeof command + sizeof path), RS_RECORD_COMMAND }, sizeof path };
  RsModuleRecord module = { { rs_align8 (sizeof module + sizeof path), RS_RECORD_MODULE },
                            0x1000,
                            0x9000,
                            .path_length = sizeof path - 1 };
  guint64 stack[] = { 0x20010, 0x1200, 0, 0x1300 };
  RsSampleRecord sample = { { sizeof sample + sizeof stack, RS_RECORD_SAMPLE },
                            G_MAXINT64,
                            RS_NS_PER_MS,
                            { [RS_SAMPLE_FP] = 0x20000, [RS_SAMPLE_SP] = 0x20000, [RS_SAMPLE_PC] = 0x1100 },
                            .areas = { { 0x20000, sizeof stack } } };
  RsEndRecord end = { { sizeof end, RS_RECORD_THREAD_END }, G_MAXINT64, 2 * RS_NS_PER_MS, .name = "main" };

  add_piece (seed, RING_PROCESS, &command, sizeof command, path, sizeof path);
  add_piece (seed, RING_PROCESS, &module, sizeof module, path, sizeof path);
  add_piece (seed, RING_SAMPLES, &sample, sizeof sample, stack, sizeof stack);
  add_piece (seed, RING_SAMPLES, &end, sizeof end, "", 0);
}

static void
add_call (GByteArray *seed)
{
  static const guint8 values[] = {
    RS_TAG_STRING, 0, 1, 0, 'k', RS_TAG_ARRAY, 0, 1, 0, 'A', 1, 0, 0, 0, 0, 0, 0, 0, 1, RS_TAG_TRUE
  };
  RsValuesRecord record = { { rs_align8 (sizeof record + sizeof values), RS_VALUES_SCRIPT }, 1, SCRIPT };

  add_piece (seed, RING_VALUES, &record, sizeof record, values, sizeof values);
  add_word (seed, RS_WORD_CALL, SCRIPT, "", 0);
  ADD_EVENT (seed, RS_EVENT_VALUES, (guint64){ 1 });
  add_word (seed, RS_WORD_VALUES, RS_CALL_NATIVE | (guint64) 1 << RS_VALUES_COUNT_SHIFT, &(guint64){ 7 },
            sizeof (guint64));
  add_word (seed, RS_WORD_RETURN, 0, "", 0);
}

GBytes *
rs_fuzz_make_ring_seed (void)
{
  GByteArray *seed = g_byte_array_new ();
  const guint8 one_byte = 1 << RS_MARKER_TAG_BITS;
  const guint8 marker[] = { one_byte, TEXT, one_byte, TYPE, one_byte | (RINGSIDE_VALUE_BOOL + 1), 7 };

  add_names (seed);
  add_word (seed, RS_WORD_ENTER, TEXT, "", 0);
  ADD_EVENT (seed, RS_EVENT_ENTER, (RsEnterEvent){ TEXT });
  add_event (seed, RS_EVENT_MARKER, &marker, sizeof marker);
  ADD_EVENT (seed, RS_EVENT_COUNT, (RsCountEvent){ COUNTER, 1, 2.5 });
  ADD_EVENT (seed, RS_EVENT_ALLOCATION, (RsAllocationEvent){ 0x5000, 64 });
  for (RsEventType type = RS_EVENT_TASK_DISPATCH; type <= RS_EVENT_TASK_END; type++)
    ADD_EVENT (seed, type, (RsTaskEvent){ { 1 } });
  for (guint flags = RS_WAIT_EVENT_TIMED_OUT; flags <= RS_WAIT_EVENT_RESUMED; flags *= 2)
    ADD_EVENT (seed, RS_EVENT_WAIT,
               (RsWaitEvent){ 1, G_MAXINT64, .stamp = 4, .blocker = RS_BLOCKER_SOCKET, flags });
  ADD_EVENT (seed, RS_EVENT_WAKE, (RsWakeEvent){ 4 });
  ADD_EVENT (seed, RS_EVENT_TURN, (RsTurnEvent){ 1 });
  add_piece (seed, DRAIN, "", 0, "", 0);
  add_call (seed);
  add_word (seed, RS_WORD_LEAVE, 0, "", 0);
  ADD_EVENT (seed, RS_EVENT_REGISTER, (RsRegisterEvent){ TEXT, 1 });
  add_samples (seed);
  return g_byte_array_free_to_bytes (seed);
}

/* The waits that libringside times, and their wakers. */
#include "model/markers/rs-waits.h"
#include "recording.h"

typedef struct
{
  const char *kind;
  RsWaitTarget target;
  const char *object; /* How its name begins. */
  gboolean is_by_end; /* The waker has no stack. */
  gboolean is_poll;
} Pair;

static const Pair pairs[] = {
  { "mutex", RS_WAIT_ON_MUTEX, "queue_lock" },
  { "rwlock", RS_WAIT_ON_RWLOCK, "table_lock" },
  { "condition", RS_WAIT_ON_CONDITION, "changed" },
  { "mtx", RS_WAIT_ON_MUTEX, "c11_lock" },
  { "cnd", RS_WAIT_ON_CONDITION, "c11_changed" },
  { "semaphore", RS_WAIT_ON_SEMAPHORE, "0x" },
  { "barrier", RS_WAIT_ON_BARRIER, "barrier" },
  { "futex", RS_WAIT_ON_FUTEX, "word" },
  { "join", RS_WAIT_ON_JOIN, "", TRUE },
  { "child", RS_WAIT_ON_CHILD, "", TRUE },
  { "pipe", RS_WAIT_ON_PIPE, "pipe:[" },
  { "room", RS_WAIT_ON_PIPE, "pipe:[" },
  { "end", RS_WAIT_ON_PIPE, "pipe:[", TRUE },
  { "stream", RS_WAIT_ON_PIPE, "pipe:[" },
  { "closed_stream", RS_WAIT_ON_PIPE, "pipe:[" },
  { "pair", RS_WAIT_ON_SOCKET, "socket:[" },
  { "blocking_again", RS_WAIT_ON_SOCKET, "socket:[" },
  { "client", RS_WAIT_ON_SOCKET, "socket:[" },
  { "local", RS_WAIT_ON_SOCKET, "socket:[" },
  { "loopback", RS_WAIT_ON_SOCKET, "socket:[" },
  { "eventfd", RS_WAIT_ON_EVENTFD, "eventfd:[" },
  { "poll", RS_WAIT_ON_PIPE, "pipe:[", .is_poll = TRUE },
  { "select", RS_WAIT_ON_PIPE, "pipe:[", .is_poll = TRUE },
  { "epoll", RS_WAIT_ON_SOCKET, "socket:[", .is_poll = TRUE },
  { "signal", RS_WAIT_ON_SIGNAL, "" },
  { "signalfd", RS_WAIT_ON_SIGNAL, "", .is_poll = TRUE },
  { "file", RS_WAIT_ON_FILE_LOCK, "/" },
};

static const char *
get_program (const char *name)
{
  return g_test_get_filename (G_TEST_BUILT, "waits", name, NULL);
}

static void
assert_in_order (const RsProfile *profile)
{
  rs_test_assert_tiled (profile);
  for (guint i = 0; i < profile->n_threads; i++)
    {
      const RsWaitTable *waits = &profile->threads[i]->waits;

      for (guint row = 0; row < waits->rows.length; row++)
        {
          g_assert_cmpint (waits->start_ns[row], <, waits->end_ns[row]);
          g_assert_cmpint (waits->start_ns[row], >=, row > 0 ? waits->end_ns[row - 1] : 0);
          g_assert_cmpint (waits->delay_ns[row], <=, waits->end_ns[row] - waits->start_ns[row]);
        }
    }
}

static RsProfile *pairs_profile;

static const RsProfile *
get_pairs_profile (void)
{
  if (pairs_profile == NULL)
    assert_in_order (pairs_profile = rs_test_record_without_perf ("--", get_program ("pairs")));
  return pairs_profile;
}

/* Only those that were timed or never ended: a page fault can put a thread to sleep anywhere. */
static guint
count_waits (const RsProfile *profile, const RsThread *thread, const char *function, guint32 *out_last)
{
  guint count = 0;

  for (guint32 row = 0; row < thread->waits.rows.length; row++)
    if ((thread->waits.flags[row] & (RS_WAIT_ROUGH | RS_WAIT_UNENDED)) != RS_WAIT_ROUGH
        && rs_test_stack_has (profile, thread->waits.stack[row], function))
      {
        count++;
        *out_last = row;
      }
  return count;
}

static void
test_pair (gconstpointer data)
{
  const Pair *pair = data;
  const RsProfile *profile = get_pairs_profile ();
  const RsWaitTable *waits = &profile->threads[0]->waits;
  g_autofree char *awaiter = g_strconcat ("main await_", pair->kind, NULL);
  g_autofree char *waker = g_strconcat ("run_waker wake_", pair->kind, NULL);
  const RsThread *other;
  guint32 row = 0;

  g_assert_cmpuint (count_waits (profile, profile->threads[0], awaiter, &row), ==, 1);
  g_assert_cmpuint (waits->target[row], ==, pair->target);
  g_assert_cmpuint (waits->flags[row], ==, pair->is_poll ? RS_WAIT_IN_POLL : 0);
  g_assert_true (g_str_has_prefix (rs_profile_get_string (profile, waits->object[row]), pair->object));
  g_assert_cmpint (waits->end_ns[row] - waits->delay_ns[row] - waits->start_ns[row], >,
                   rs_test_is_emulated () ? 0 : 4 * RS_NS_PER_MS);
  g_assert_cmpuint (waits->wake[row], ==, RS_WAKE_THREAD);

  /* Each pair has a waker of its own, in the order of the list. */
  g_assert_cmpuint (waits->waker[row], ==, 1 + pair - pairs);
  other = profile->threads[waits->waker[row]];
  g_assert_cmpuint (other->creator, ==, 0);
  g_assert_true (pair->is_by_end || rs_test_stack_has (profile, waits->waker_stack[row], waker));
}

/* A write to what an earlier poll watched does not end this one. */
static void
test_timeout (void)
{
  const RsProfile *profile = get_pairs_profile ();
  const RsWaitTable *waits = &profile->threads[0]->waits;
  guint32 row = 0;

  g_assert_cmpuint (count_waits (profile, profile->threads[0], "await_timeout", &row), ==, 1);
  g_assert_cmpuint (waits->wake[row], ==, RS_WAKE_TIMEOUT);
  g_assert_cmpuint (waits->waker[row], ==, RS_NONE);
  g_assert_cmpint (waits->end_ns[row] - waits->start_ns[row], >,
                   rs_test_is_emulated () ? 0 : 19 * RS_NS_PER_MS);
}

static void
test_short_waits (void)
{
  RsTestChild child = rs_test_start_recording (get_program ("rhythms"), "naps");
  g_autoptr (RsProfile) profile = NULL;
  char text[32] = "";
  double true_ms;
  guint32 row;

  g_assert_cmpint (read (child.output, text, sizeof text - 1), >, 0);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
  true_ms = g_ascii_strtod (text, NULL) / 1000;
  profile = rs_test_load (rs_test_output ());
  assert_in_order (profile);
  g_assert_cmpuint (count_waits (profile, profile->threads[0], "long_nap usleep", &row), ==, 10);
  g_assert_cmpuint (count_waits (profile, profile->threads[0], "short_nap usleep", &row), >, 450);
  g_assert_cmpfloat_with_epsilon (rs_test_sum_ms (profile, "short_nap", RS_STATE_SLEEP), true_ms,
                                  true_ms / 4);
}

/* Far too many to keep, and most too short. */
static void
test_brief_waits (void)
{
  g_autoptr (RsProfile) profile = rs_test_record_without_perf ("--", get_program ("rhythms"), "turns");
  double blocked_ms = 0;

  assert_in_order (profile);
  g_assert_cmpuint (profile->meta.lost_records, ==, 0);
  for (RsState state = RS_STATE_BLOCKED; state < RS_N_STATES; state++)
    blocked_ms += rs_test_sum_ms (profile, "", state);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "take_turns await_turn sem_wait", RS_STATE_LOCK)
                         + rs_test_sum_ms (profile, "pthread_join", RS_STATE_LOCK),
                     >=, 0.9 * blocked_ms - 1);
}

static void
test_waits_beyond_the_budget (void)
{
  g_autoptr (RsProfile) profile = rs_test_record_without_perf ("--", get_program ("rhythms"), "crowd");
  guint n_waits = 0;

  assert_in_order (profile);
  for (guint i = 1; i < profile->n_threads; i++)
    for (guint row = 0; row < profile->threads[i]->waits.rows.length; row++)
      n_waits += profile->threads[i]->waits.target[row] == RS_WAIT_ON_TIMER
                 && profile->threads[i]->waits.flags[row] == 0;
  g_assert_cmpuint (n_waits, ==, 20 * 50);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "[estimated] nap_deep_down long_nap usleep", RS_STATE_SLEEP), >,
                     0);
}

static void
test_loop_turns (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--", get_program ("rhythms"), "loop");
  const RsMarkerTable *markers = &profile->threads[0]->markers;
  gint64 longest_ns = 0;

  for (guint row = 0; row < markers->rows.length; row++)
    if (markers->schema[row] != RS_NONE
        && g_str_equal (rs_profile_get_string (profile, profile->schemas.name[markers->schema[row]]),
                        RS_LOOP_TURN_TYPE))
      longest_ns = MAX (longest_ns, markers->end_ns[row] - markers->start_ns[row]);
  g_assert_cmpint (longest_ns, >=, 120 * RS_NS_PER_MS);
}

static void
test_waits_that_never_return (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--", get_program ("rhythms"), "cancel");
  const RsThread *last = profile->threads[profile->n_threads - 1];
  guint32 row = 0;

  assert_in_order (profile);
  g_assert_cmpuint (count_waits (profile, last, "sleep_for_ever sem_wait", &row), ==, 1);
  g_assert_cmpuint (last->waits.flags[row], ==, RS_WAIT_ROUGH | RS_WAIT_UNENDED);
  g_assert_cmpuint (last->waits.wake[row], ==, RS_WAKE_UNKNOWN);
}

static void
test_bad_arguments (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--", get_program ("rhythms"), "misuse");

  g_assert_cmpint (profile->processes[0]->exit_code, ==, 0);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  for (const Pair *pair = pairs; pair < pairs + G_N_ELEMENTS (pairs); pair++)
    {
      g_autofree char *path = g_strconcat ("/waits/waker/", pair->kind, NULL);

      g_test_add_data_func (path, pair, test_pair);
    }
  g_test_add_func ("/waits/timeout", test_timeout);
  g_test_add_func ("/waits/short", test_short_waits);
  g_test_add_func ("/waits/brief", test_brief_waits);
  g_test_add_func ("/waits/beyond-the-budget", test_waits_beyond_the_budget);
  g_test_add_func ("/waits/loop-turns", test_loop_turns);
  g_test_add_func ("/waits/never-return", test_waits_that_never_return);
  g_test_add_func ("/waits/bad-arguments", test_bad_arguments);
  status = g_test_run ();
  g_clear_pointer (&pairs_profile, rs_profile_unref);
  return status;
}

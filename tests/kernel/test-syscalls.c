/* `record --syscalls`. The program checks that it runs as it would alone, and fails the recording if not. */
#include "../collector/recording.h"

typedef struct
{
  const char *name;
  guint64 n_calls;     /* Of getppid. */
  const char *warning; /* Or NULL if all is to be counted. */
} Case;

static const Case cases[] = {
  { "threads", 1000 },
  { "children", 500 },
  { "raw_exec", 100 },
  { "cancel", 7 },
  { "interruptions", 1 },
  { "storm", 100000 },
  { "own_sigsys", 5 },
  { "stack_end", 2 },
  { "pending_sigsys", 5, "counted only until" },
  { "sandbox", 5, "counted only until" },
};

static const char *
get_program (const char *name)
{
  return g_test_get_filename (G_TEST_BUILT, "kernel", name, NULL);
}

/* @thread may be NULL for all. */
static guint64
count_calls (const RsProfile *profile, const RsThread *thread, const char *name, gint64 *out_total_ns)
{
  guint64 count = 0;

  *out_total_ns = 0;
  for (guint i = 0; i < profile->n_threads; i++)
    {
      const RsSyscallTable *calls = &profile->threads[i]->syscalls;

      for (guint row = 0; row < calls->rows.length && (thread == NULL || thread == profile->threads[i]);
           row++)
        if (g_str_equal (rs_profile_get_string (profile, calls->name[row]), name))
          {
            count += calls->count[row];
            *out_total_ns += calls->total_ns[row];
          }
    }
  return count;
}

#define COUNT(profile, name) count_calls (profile, NULL, name, &(gint64){ 0 })

static void
test_case (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (RsProfile) profile =
      rs_test_record_without_perf ("--syscalls", get_program ("calls"), test->name);

  g_assert_cmpuint (COUNT (profile, "getppid"), ==, test->n_calls);
  g_assert_true (rs_test_has_warning (profile, test->warning ?: "counted") == (test->warning != NULL));
  /* The library makes these in every process, and the program never does. */
  g_assert_cmpuint (COUNT (profile, "getrusage") + COUNT (profile, "shmat") + COUNT (profile, "tkill"), ==,
                    0);
}

static void
test_by_thread (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--syscalls", get_program ("calls"), "threads");

  g_assert_cmpuint (profile->n_threads, ==, 11);
  for (guint i = 0; i < profile->n_threads; i++)
    g_assert_cmpuint (count_calls (profile, profile->threads[i], "getppid", &(gint64){ 0 }), ==,
                      i > 0 ? 100 : 0);
}

static void
test_samples_are_not_counted (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--syscalls", get_program ("family"), "threads");

  g_assert_cmpfloat (rs_test_cpu_ms (profile, "compute"), >, 100);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "read_zeros"), >, 100);
  g_assert_cmpuint (COUNT (profile, "rt_sigreturn"), ==, 0);
}

static void
test_slow_call (void)
{
  g_autofree char *fifo = g_strconcat (rs_test_output (), ".fifo", NULL);
  g_autoptr (RsProfile) profile = NULL;
  const RsThread *thread;
  guint n_found = 0;
  gint64 total_ns;

  g_setenv ("FIFO", fifo, TRUE);
  profile = rs_test_record_without_perf ("--syscalls", get_program ("calls"), "slow_open");
  thread = profile->threads[0];
  g_assert_cmpuint (count_calls (profile, thread, "openat", &total_ns), ==, 1);
  for (guint row = 0; row < thread->markers.rows.length; row++)
    if (g_str_equal (rs_profile_get_string (profile, thread->markers.name[row]), "openat"))
      {
        RsValue path = thread->fields.value[thread->markers.first_field[row]];

        n_found++;
        g_assert_cmpstr (rs_profile_get_string (profile, path.string), ==, fifo);
        g_assert_true (
            rs_test_stack_has (profile, thread->markers.stack[row], "main slow_open wait_for_writer"));
        g_assert_cmpfloat_with_epsilon (thread->markers.end_ns[row] - thread->markers.start_ns[row], total_ns,
                                        RS_NS_PER_MS);
      }
  g_assert_cmpuint (n_found, ==, 1);
}

static void
test_static (void)
{
  g_autoptr (RsProfile) alone = rs_test_record ("--syscalls", get_program ("family_static"));
  g_autoptr (RsProfile) child =
      rs_test_record ("--syscalls", "sh", "-c", "\"$0\"; :", get_program ("family_static"));

  g_assert_true (rs_test_has_warning (alone, "system calls of “family_static” were not counted"));
  g_assert_true (rs_test_has_warning (child, "system calls of “family_static” were not counted"));
}

static void
test_off (void)
{
  g_autoptr (RsProfile) profile = rs_test_record (get_program ("calls"), "threads");

  for (guint i = 0; i < profile->n_threads; i++)
    g_assert_cmpuint (profile->threads[i]->syscalls.rows.length, ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/syscalls/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/syscalls/by-thread", test_by_thread);
  g_test_add_func ("/syscalls/samples-are-not-counted", test_samples_are_not_counted);
  g_test_add_func ("/syscalls/slow-call", test_slow_call);
  g_test_add_func ("/syscalls/static", test_static);
  g_test_add_func ("/syscalls/off", test_off);
  return g_test_run ();
}

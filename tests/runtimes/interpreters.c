#include "interpreters.h"

#include "collector/sampling/rs-perf-event.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"
#include "model/profile/rs-builder.h"
#include "recording.h"

void
rs_test_add_for_each_python (const char *path, GTestDataFunc func)
{
  g_autofree char *list = g_strjoin (":", "/usr/bin/python3", g_getenv ("RINGSIDE_TEST_PYTHONS"), NULL);
  g_auto (GStrv) pythons = g_strsplit (list, ":", -1);

  for (char **python = pythons; *python != NULL; python++)
    if (**python != '\0')
      {
        g_autofree char *name = g_strdelimit (g_strdup (*python), "/", '-');
        g_autofree char *full_path = g_strconcat (path, "/", name + (name[0] == '-'), NULL);

        g_test_add_data_func (full_path, g_intern_string (*python), func);
      }
}

gboolean
rs_test_needs_perf_events (void)
{
  if (rs_perf_events_are_allowed ())
    return TRUE;
  g_test_skip ("Perf events are refused");
  return FALSE;
}

const char *
rs_test_script (const char *name)
{
  return g_test_get_filename (G_TEST_DIST, "runtimes", "scripts", name, NULL);
}

guint
rs_test_count_made_functions (const RsProfile *profile)
{
  const RsSampleTable *samples = &profile->threads[0]->samples;
  const char *last = "";
  guint n_names = 0;

  for (guint32 row = 0; row < samples->rows.length; row++)
    for (RsStackIndex stack = samples->stack[row]; stack != RS_NONE; stack = profile->stacks.prefix[stack])
      {
        RsFunc func = rs_profile_get_func (profile, rs_profile_get_stack_func (profile, stack));
        const char *name = rs_profile_get_string (profile, func.name);

        if (!g_str_has_prefix (name, "made_") || samples->count[row] == 0)
          continue;
        g_assert_cmpuint (func.name, ==, func.file);
        g_assert_cmpstr (name, >=, last);
        n_names += name != last;
        last = name;
      }
  return n_names;
}

static gboolean
is_marker (const RsProfile *profile, RsMarkerRef marker, const char *type, const char *callers)
{
  return g_str_equal (rs_marker_get_type_name (profile, marker), type)
         && (callers[0] == '\0'
             || rs_test_stack_has (profile, profile->threads[marker.thread]->markers.stack[marker.row],
                                   callers));
}

RsTestPauses
rs_test_sum_pauses (const RsProfile *profile, const char *name, const char *callers, const char *key,
                    const char *value)
{
  RsTestPauses sum = { 0 };

  for (RsMarkerRef marker = { 0 }; marker.thread < profile->n_threads; marker.thread++)
    for (marker.row = 0; marker.row < profile->threads[marker.thread]->markers.rows.length; marker.row++)
      {
        RsRange range = rs_marker_get_range (profile, marker);

        if (is_marker (profile, marker, RS_PAUSE_TYPE, callers)
            && g_str_equal (
                rs_profile_get_string (profile, profile->threads[marker.thread]->markers.name[marker.row]),
                name)
            && (value == NULL || g_str_has_prefix (rs_marker_get_string (profile, marker, key) ?: "", value)))
          sum = (RsTestPauses){ sum.count + 1,
                                sum.total_ms + (double) (range.end_ns - range.start_ns) / RS_NS_PER_MS };
      }
  return sum;
}

gboolean
rs_test_has_marker (const RsProfile *profile, const char *type, const char *callers)
{
  for (RsMarkerRef marker = { 0 }; marker.thread < profile->n_threads; marker.thread++)
    for (marker.row = 0; marker.row < profile->threads[marker.thread]->markers.rows.length; marker.row++)
      if (is_marker (profile, marker, type, callers))
        return TRUE;
  return FALSE;
}

gboolean
rs_test_has_allocation (const RsProfile *profile, const char *callers)
{
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    for (guint32 row = 0; row < profile->threads[thread]->allocations.rows.length; row++)
      if (rs_test_stack_has (profile, profile->threads[thread]->allocations.stack[row], callers))
        return TRUE;
  return FALSE;
}

guint
rs_test_count_lock_waits (const RsProfile *profile, const char *callers, const char *label,
                          const char *waiter, const char *holder)
{
  guint count = 0;

  for (RsWaitRef ref = { 0 }; ref.thread < profile->n_threads; ref.thread++)
    for (ref.row = 0; ref.row < profile->threads[ref.thread]->waits.rows.length; ref.row++)
      {
        RsWait wait = rs_waits_explain (profile, &ref, 1);

        count += rs_wait_find_marker (profile, ref) != RS_NONE && wait.holder != RS_NONE
                 && rs_test_stack_has (profile, wait.waiter.stack, callers)
                 && g_str_equal (rs_profile_get_func_name (
                                     profile, rs_profile_get_stack_func (profile, wait.waiter.stack)),
                                 label)
                 && g_str_equal (rs_profile_get_thread_name (profile, ref.thread), waiter)
                 && g_str_equal (rs_profile_get_thread_name (profile, wait.holder), holder);
      }
  return count;
}

RsProfile *
rs_test_record_timed (const char *const *command, double *out_sum)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  g_auto (RsTestRun) run = { 0 };

  g_strv_builder_add_many (builder, g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-q", "-o",
                           rs_test_output (), "--", NULL);
  g_strv_builder_addv (builder, (const char **) command);
  argv = g_strv_builder_end (builder);
  run = rs_test_run ((const char *const *) argv);
  g_assert_cmpint (run.status, ==, 0);
  *out_sum = 0;
  for (char *at = run.out, *end = NULL; at != end;)
    *out_sum += g_ascii_strtod (end = at, &at);
  return rs_test_load (rs_test_output ());
}

/* `ringside report --events`, as text and as JSON. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/markers/rs-event-list.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-short-names.h"
#include "model/stacks/rs-wait-targets.h"

/* The text is cut to these. */
#define MAX_FIELDS 8
#define MAX_VALUE_BYTES 120
#define MAX_FUNCS 6
#define MAX_NAME_CHARACTERS 40

static GArray *
list_events (const RsReport *report, guint64 *out_count)
{
  return rs_event_list_new (report->unsearched_paths, &report->subject->scope, report->search, report->top,
                            out_count);
}

static void
append_detail (GString *out, const char *label, const char *value)
{
  g_autoptr (GString) short_value = g_string_new (NULL);

  rs_string_append_at_most (short_value, value, MAX_VALUE_BYTES);
  rs_print_cells (out, (const char *[]){ "", "", NULL });
  rs_print_line (out, "    %s: %s", label, short_value->str);
}

static void
append_fields (GString *out, const RsProfile *profile, const RsEvent *event)
{
  const RsThread *thread = profile->threads[event->thread];
  g_autoptr (GArray) details =
      rs_fields_list_details (profile, &thread->fields, event->first_field, event->n_fields, event->schema);

  for (guint i = 0; i < MIN (details->len, MAX_FIELDS); i++)
    append_detail (out, g_array_index (details, RsMarkerDetail, i).label,
                   g_array_index (details, RsMarkerDetail, i).value);
  if (details->len > MAX_FIELDS)
    {
      guint n_more = details->len - MAX_FIELDS;

      rs_print_cells (out, (const char *[]){ "", "", NULL });
      rs_print_line (g_string_append (out, "    "), ngettext ("and %u more", "and %u more", n_more), n_more);
    }
  if (event->wait != RS_NONE && thread->waits.object[event->wait] != RS_EMPTY_STRING)
    append_detail (out, _ ("Waited on"), rs_profile_get_string (profile, thread->waits.object[event->wait]));
  if (event->wait != RS_NONE && thread->waits.waker[event->wait] != RS_NONE)
    {
      g_autofree char *waker = rs_profile_dup_thread_with_id (profile, thread->waits.waker[event->wait]);

      append_detail (out, _ ("Woken by"), waker);
    }
}

static void
append_stack (GString *out, const RsCallPaths *paths, RsStackIndex stack)
{
  g_autoptr (GString) text = g_string_new (NULL);
  RsPathIndex path = paths->stack_path[stack];

  for (guint n = 0; path != RS_NONE && n < MAX_FUNCS; n++, path = paths->prefix[path])
    {
      g_autofree char *name =
          rs_fit_name (rs_call_paths_get_func_name (paths, paths->func[path]), MAX_NAME_CHARACTERS);

      g_string_prepend (g_string_prepend (text, n > 0 ? " › " : ""), name);
    }
  rs_print_cells (out, (const char *[]){ "", "", NULL });
  rs_print_line (out, "    %s%s", path != RS_NONE ? "… › " : "", text->str);
}

void
rs_report_append_events (const RsReport *self, GString *out)
{
  const RsProfile *profile = self->subject->profile;
  guint64 count;
  g_autoptr (GArray) events = list_events (self, &count);

  if (count == 0)
    {
      rs_print_line (out, "%s", _ ("There is no such marker, call or wait."));
      return;
    }
  rs_print_cells (out, (const char *[]){ _ ("Duration"), _ ("Start"), NULL });
  rs_print_line (out, "  %s", _ ("Event"));
  for (guint i = 0; i < events->len; i++)
    {
      const RsEvent *event = &g_array_index (events, RsEvent, i);
      g_autofree char *thread = rs_profile_dup_thread_with_id (profile, event->thread);
      g_autofree char *duration =
          g_strconcat (event->is_cut ? "≥ " : "",
                       rs_format_duration ((double) rs_range_get_length (event->range)).text, NULL);

      rs_print_cells (
          out, (const char *[]){ duration, rs_format_moment (profile, event->range.start_ns).text, NULL });
      rs_print_line (out, "  %s  [%s]", event->name, thread);
      append_fields (out, profile, event);
      if (event->stack != RS_NONE)
        append_stack (out, self->unsearched_paths, event->stack);
    }
  rs_print_omitted (out, count, self->top);
}

static void
write_wait (RsJsonWriter *out, const RsProfile *profile, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  RsThreadIndex waker = waits->waker[wait.row];

  rs_json_write_string (rs_json_key (out, "waited_for"),
                        rs_wait_target_get_name (rs_wait_get_target (profile, wait)));
  if (waits->object[wait.row] != RS_EMPTY_STRING)
    rs_json_write_interned (rs_json_key (out, "object"), profile, waits->object[wait.row]);
  if (waker != RS_NONE)
    {
      rs_json_write_string (rs_json_key (out, "waker"), rs_profile_get_thread_name (profile, waker));
      rs_json_write_id (rs_json_key (out, "waker_tid"), profile, profile->threads[waker]->tid);
    }
}

static void
write_event (RsJsonWriter *out, const RsCallPaths *paths, const RsEvent *event)
{
  static const char *const kinds[] = {
    [RS_EVENT_MARKER] = "marker", [RS_EVENT_CALL] = "call", [RS_EVENT_WAIT] = "wait"
  };
  const RsProfile *profile = paths->profile;
  const RsThread *thread = profile->threads[event->thread];

  rs_json_open (out, '{');
  rs_json_write_string (rs_json_key (out, "name"), event->name);
  rs_json_write_string (rs_json_key (out, "kind"),
                        kinds[event->wait != RS_NONE ? RS_EVENT_WAIT : event->kind]);
  rs_json_write_string (rs_json_key (out, "thread"), rs_profile_get_thread_name (profile, event->thread));
  rs_json_write_id (rs_json_key (out, "tid"), profile, thread->tid);
  rs_print_json_weight (out, "start_us",
                        (double) (event->range.start_ns - rs_profile_get_range (profile).start_ns),
                        RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "duration_us", (double) rs_range_get_length (event->range), RS_UNIT_NANOSECONDS);
  if (event->is_cut)
    rs_json_write_bool (rs_json_key (out, "incomplete"), TRUE);
  if (event->wait != RS_NONE)
    write_wait (out, profile, (RsWaitRef){ event->thread, event->wait });
  rs_json_open (rs_json_key (out, "fields"), '{');
  for (guint32 field = event->first_field; field < event->first_field + event->n_fields; field++)
    rs_json_write_value (rs_json_interned_key (out, profile, thread->fields.key[field]), profile,
                         thread->fields.kind[field], thread->fields.value[field]);
  rs_json_close (out, '}');
  rs_print_json_path (out, paths, event->stack);
  rs_json_close (out, '}');
}

void
rs_report_write_events (const RsReport *self, RsJsonWriter *out)
{
  guint64 count;
  g_autoptr (GArray) events = list_events (self, &count);

  rs_json_open (rs_json_key (out, "events"), '[');
  for (guint i = 0; i < events->len; i++)
    write_event (out, self->unsearched_paths, &g_array_index (events, RsEvent, i));
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "events_omitted", count, self->top);
}

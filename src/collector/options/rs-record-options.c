#include "collector/options/rs-record-options.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/base/rs-units.h"

const char *const rs_sampler_names[] = { "auto", "timer", "kernel", "ptrace", NULL };

/* In this table arg_data is the member's offset. */
#define MEMBER(name) GSIZE_TO_POINTER (G_STRUCT_OFFSET (RsRecordOptions, name))

static const GOptionEntry entries[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, MEMBER (output),
    N_ ("Write to FILE: a capture, or by its name .json or .json.gz; - is standard output"), N_ ("FILE") },
  { "pid", 'p', 0, G_OPTION_ARG_INT, MEMBER (pid), N_ ("Record a running process, and leave it running"),
    N_ ("PID") },
  { "sampler", 0, 0, G_OPTION_ARG_STRING, MEMBER (sampler_name),
    N_ ("Where samples come from: auto, timer, kernel or ptrace"), N_ ("SOURCE") },
  { "rate", 'r', 0, G_OPTION_ARG_INT, MEMBER (rate),
    N_ ("Samples per second of CPU time, up to 10000 (default: the kernel’s tick)"), N_ ("HZ") },
  { "delay", 0, 0, G_OPTION_ARG_STRING, MEMBER (delay),
    N_ ("Start recording after TIME, such as 500ms or 2s"), N_ ("TIME") },
  { "duration", 'd', 0, G_OPTION_ARG_STRING, MEMBER (duration),
    N_ ("Save after TIME, and let the program run on"), N_ ("TIME") },
  { "repeat", 0, 0, G_OPTION_ARG_INT, MEMBER (repeats), N_ ("Run the program N times, into one profile"),
    N_ ("N") },
  { "keep-last", 0, 0, G_OPTION_ARG_STRING, MEMBER (keep_last),
    N_ ("Keep only the recent past, such as 30s or 20MB"), N_ ("TIME|SIZE") },
  { "thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, MEMBER (thread_patterns),
    N_ ("Record only threads whose name or id matches; may be repeated"), N_ ("PATTERN") },
  { "process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, MEMBER (process_patterns),
    N_ ("Record only processes whose name or id matches; may be repeated"), N_ ("PATTERN") },
  { "trace-calls", 0, 0, G_OPTION_ARG_NONE, MEMBER (trace.enabled),
    N_ ("Record every entry and exit of functions") },
  { "trace-filter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, MEMBER (trace.filters),
    N_ ("Trace only functions that match, or with !PATTERN all others; may be repeated"), N_ ("PATTERN") },
  { "trace-library", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, MEMBER (trace.libraries),
    N_ ("Trace only functions in files whose name matches; may be repeated"), N_ ("PATTERN") },
  { "trace-depth", 0, 0, G_OPTION_ARG_INT, MEMBER (trace.depth), N_ ("Trace calls only to a depth of N"),
    N_ ("N") },
  { "trace-min", 0, 0, G_OPTION_ARG_STRING, MEMBER (trace.min_duration),
    N_ ("Keep only calls that take at least TIME"), N_ ("TIME") },
  { "args", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, MEMBER (trace.args),
    N_ ("Record arguments and results, perhaps by a format as in open(path:s,i)=i; may be repeated"),
    N_ ("PATTERN") },
  /* An optional value would swallow the program's name. GLib takes the first entry that fits. */
  { "allocations=exact", 0, 0, G_OPTION_ARG_NONE, MEMBER (exact_allocations),
    N_ ("Record every block that is allocated") },
  { "allocations", 0, 0, G_OPTION_ARG_NONE, MEMBER (allocations),
    N_ ("Sample what is allocated, held at the peak and never freed") },
  { "syscalls", 0, 0, G_OPTION_ARG_NONE, MEMBER (syscalls), N_ ("Count and time every system call") },
  { "event", 0, 0, G_OPTION_ARG_STRING_ARRAY, MEMBER (event_names),
    N_ ("Also sample page-faults, cycles, instructions, cache-misses or branch-misses; may be repeated"),
    N_ ("NAME") },
  { "ssh", 0, 0, G_OPTION_ARG_STRING, MEMBER (ssh_host), N_ ("Record on HOST, which must have Ringside too"),
    N_ ("HOST") },
  { "serve", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, MEMBER (serves) },
  { "relayed", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, MEMBER (is_relayed) },
  { "stream-fd", 0, 0, G_OPTION_ARG_INT, MEMBER (stream_fd),
    N_ ("Also send the capture to this descriptor, for a live view"), N_ ("FD") },
  { "control-fd", 0, 0, G_OPTION_ARG_INT, MEMBER (control_fd),
    N_ ("Read commands from this descriptor: pause, resume, mark, snapshot, stop, kill"), N_ ("FD") },
  { "quiet", 'q', 0, G_OPTION_ARG_NONE, MEMBER (quiet), N_ ("Print errors only") },
};

static gpointer
get_member (const RsRecordOptions *self, const GOptionEntry *entry)
{
  return G_STRUCT_MEMBER_P (self, GPOINTER_TO_SIZE (entry->arg_data));
}

void
rs_record_options_clear (RsRecordOptions *self)
{
  for (const GOptionEntry *entry = entries; entry < entries + G_N_ELEMENTS (entries); entry++)
    if (entry->arg == G_OPTION_ARG_STRING || entry->arg == G_OPTION_ARG_FILENAME)
      g_free (*(char **) get_member (self, entry));
    else if (entry->arg == G_OPTION_ARG_STRING_ARRAY || entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
      g_strfreev (*(GStrv *) get_member (self, entry));
  *self = (RsRecordOptions){ 0 };
}

static void
add_argument (GStrvBuilder *arguments, const GOptionEntry *entry, const char *value)
{
  g_autofree char *word = g_strconcat ("--", entry->long_name, value != NULL ? "=" : NULL, value, NULL);

  g_strv_builder_add (arguments, word);
}

void
rs_record_options_add_arguments (const RsRecordOptions *self, GStrvBuilder *arguments)
{
  for (const GOptionEntry *entry = entries; entry < entries + G_N_ELEMENTS (entries); entry++)
    {
      gconstpointer member = get_member (self, entry);
      char number[16];

      if (entry->arg == G_OPTION_ARG_NONE || entry->arg == G_OPTION_ARG_INT)
        {
          g_snprintf (number, sizeof number, "%d", *(const int *) member);
          if (*(const int *) member != 0)
            add_argument (arguments, entry, entry->arg == G_OPTION_ARG_INT ? number : NULL);
        }
      else if (entry->arg == G_OPTION_ARG_STRING || entry->arg == G_OPTION_ARG_FILENAME)
        {
          if (*(char *const *) member != NULL)
            add_argument (arguments, entry, *(char *const *) member);
        }
      else
        for (GStrv value = *(const GStrv *) member; value != NULL && *value != NULL; value++)
          add_argument (arguments, entry, *value);
    }
}

/* Such as "20MB", "512k" or "1GiB". 0 if it is no size. */
static gint64
parse_size (const char *text)
{
  static const char prefixes[] = "KMG";
  char *unit;
  double number = g_ascii_strtod (text, &unit);
  const char *prefix = *unit != '\0' ? strchr (prefixes, g_ascii_toupper (*unit)) : NULL;

  if (prefix == NULL || !g_strv_contains ((const char *const[]){ "", "B", "iB", NULL }, unit + 1))
    return 0;
  number *= pow (unit[1] == 'i' ? 1024 : 1000, (double) (prefix - prefixes + 1));
  return number >= 1 && number < (double) G_MAXINT64 ? (gint64) number : 0;
}

static gboolean
parse_time (const char *text, gint64 least_ns, gint64 *out_ns)
{
  return text == NULL || (rs_parse_duration (text, out_ns) && *out_ns >= least_ns);
}

static gboolean
refuse (const char *option, const char *expected, GError **error)
{
  /* Translators: as in “--pid needs a process id”. */
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("%s needs %s"), option, expected);
  return FALSE;
}

static gboolean
check_events (RsRecordOptions *self, GError **error)
{
  g_autofree char *names = g_strjoinv (", ", (char **) rs_event_names);
  g_autofree char *expected = g_strdup_printf (_ ("one of %s"), names);

  for (GStrv name = self->event_names; name != NULL && *name != NULL; name++)
    {
      guint kind = rs_names_find (rs_event_names, *name, RS_NONE);

      if (kind == RS_NONE)
        return refuse ("--event", expected, error);
      self->events |= 1U << kind;
    }
  return TRUE;
}

gboolean
rs_record_options_check (RsRecordOptions *self, GError **error)
{
  guint sampler = rs_names_find (rs_sampler_names, self->sampler_name ?: "auto", RS_NONE);

  if (sampler == RS_NONE)
    return refuse ("--sampler", _ ("one of auto, timer, kernel and ptrace"), error);
  self->sampler = sampler;
  if (self->pid < 0)
    return refuse ("--pid", _ ("a process id"), error);
  if (self->pid != 0 && self->sampler == RS_SAMPLER_TIMER)
    return refuse ("--pid", _ ("another sampler than the timer, which starts with the program"), error);
  if (!rs_trace_options_check (&self->trace, error) || !check_events (self, error))
    return FALSE;
  if (self->pid != 0 && self->trace.enabled)
    return refuse ("--trace-calls", _ ("a command to start, and cannot attach with --pid"), error);
  self->allocations |= self->exact_allocations;
  if (self->pid != 0 && self->allocations)
    return refuse ("--allocations", _ ("a program to run, not --pid"), error);
  if (self->pid != 0 && self->syscalls)
    return refuse ("--syscalls", _ ("a program to run, not --pid"), error);
  if (self->sampler == RS_SAMPLER_PTRACE && self->syscalls)
    return refuse ("--syscalls", _ ("another sampler than ptrace, which would stop at every call"), error);
  if (self->repeats < 0 || self->repeats > RS_MAX_REPEATS)
    return refuse ("--repeat", _ ("a number from 1 to 1000"), error);
  if (self->repeats > 1 && self->pid != 0)
    return refuse ("--repeat", _ ("a program to run, not --pid"), error);
  if (self->repeats > 1 && self->keep_last != NULL)
    return refuse ("--repeat", _ ("whole runs, which --keep-last does not keep"), error);
  if (self->rate < 0 || self->rate > RS_MAX_RATE)
    return refuse ("--rate", _ ("a number from 1 to 10000"), error);
  if (!parse_time (self->delay, 0, &self->delay_ns))
    return refuse ("--delay", _ ("a time, such as 500ms, 30s or 2min"), error);
  if (!parse_time (self->duration, 1, &self->duration_ns))
    return refuse ("--duration", _ ("a time, such as 500ms, 30s or 2min"), error);
  /* A lone m would as likely be minutes as megabytes. */
  if (!parse_time (self->keep_last, 1, &self->keep_ns)
      && (g_str_has_suffix (self->keep_last, "m") || (self->keep_bytes = parse_size (self->keep_last)) == 0))
    return refuse ("--keep-last", _ ("a time or a size, such as 30s, 2min or 20MB"), error);
  return TRUE;
}

gboolean
rs_record_options_parse (RsRecordOptions *self, GOptionContext *context, GStrv *words, GError **error)
{
  GOptionEntry bound[G_N_ELEMENTS (entries) + 1] = { 0 };
  g_auto (GStrv) given = g_strdupv (*words);

  for (guint i = 0; i < G_N_ELEMENTS (entries); i++)
    {
      bound[i] = entries[i];
      bound[i].arg_data = get_member (self, &entries[i]);
    }
  g_option_context_add_main_entries (context, bound, GETTEXT_PACKAGE);
  g_option_context_set_strict_posix (context, TRUE);
  if (!g_option_context_parse_strv (context, words, error))
    return FALSE;

  /* GLib ignores a value after a flag. */
  for (guint i = g_strv_length (given) - g_strv_length (*words); i > 0; i--)
    if (g_str_has_prefix (given[i], "--allocations=") && !g_str_equal (given[i], "--allocations=exact"))
      {
        g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                     _ ("“%s” is neither --allocations nor --allocations=exact"), given[i]);
        return FALSE;
      }
  return rs_record_options_check (self, error);
}

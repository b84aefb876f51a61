#include "cli/rs-print.h"

#include <errno.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/rs-cli.h"
#include "model/analysis/rs-summary.h"

void
rs_print_cell (GString *out, const char *text, int width)
{
  gsize start = out->len;
  glong missing;

  rs_cli_append_text (out, text);
  missing = ABS (width) - rs_cli_measure_text (out->str + start);
  for (; missing > 0; missing--)
    g_string_insert_c (out, width < 0 ? -1 : (gssize) start, ' ');
}

void
rs_print_cells (GString *out, const char *const *cells)
{
  for (; *cells != NULL; cells++)
    rs_print_cell (out, *cells, RS_FIGURE_WIDTH);
}

void
rs_print_weight (GString *out, double weight, double estimated, double whole, RsUnit unit)
{
  rs_print_cell (out, rs_format_estimate (weight, estimated, unit).text, RS_FIGURE_WIDTH);
  rs_print_cell (out, rs_format_share (weight, whole).text, RS_SHARE_WIDTH);
}

void
rs_print_line (GString *out, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  rs_cli_append_text (out, text);
  g_string_append_c (out, '\n');
}

void
rs_print_func (GString *out, const RsCallPaths *paths, RsFuncIndex index)
{
  const RsProfile *profile = paths->profile;
  RsFunc func = rs_call_paths_get_func (paths, index);

  g_string_append (out, "  ");
  rs_cli_append_text (out, rs_profile_get_string (profile, func.name));
  if (func.lib != RS_NONE)
    {
      const char *lib = rs_profile_get_string (profile, profile->libs.name[func.lib]);
      gboolean has_brackets = *lib == '['; /* As "[kernel]" has. */

      g_string_append (out, has_brackets ? "  " : "  [");
      rs_cli_append_text (out, lib);
      g_string_append (out, has_brackets ? "" : "]");
    }
  g_string_append_c (out, '\n');
}

void
rs_print_omitted (GString *out, guint64 count, guint top)
{
  if (count > top)
    rs_print_line (out,
                   ngettext ("%s more is left out; --top 0 lists all.",
                             "%s more are left out; --top 0 lists all.", count - top),
                   rs_format_count ((double) (count - top)).text);
}

void
rs_print_estimate_note (GString *out, RsFigure estimated)
{
  g_autofree char *note = rs_summary_describe_estimate (estimated);

  g_string_append_printf (out, "\n%s\n", note);
}

gboolean
rs_print_text (const GString *text, GError **error)
{
  if (fwrite (text->str, 1, text->len, stdout) != text->len || fflush (stdout) != 0)
    {
      int cause = errno;

      g_set_error (error, G_IO_ERROR, g_io_error_from_errno (cause), _ ("Cannot write the output: %s"),
                   g_strerror (cause));
      return FALSE;
    }
  return TRUE;
}

gboolean
rs_print_json_object (void (*write_members) (RsJsonWriter *out, gconstpointer data), gconstpointer data,
                      GError **error)
{
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  g_auto (RsJsonWriter) out = { 0 };

  rs_json_writer_init (&out, stream, NULL);
  rs_json_open (&out, '{');
  write_members (&out, data);
  rs_json_close (&out, '}');
  rs_json_writer_append (&out, "\n", -1);
  return rs_json_writer_finish (&out, error);
}

void
rs_print_json_weight (RsJsonWriter *out, const char *key, double weight, RsUnit unit)
{
  rs_json_write_double (rs_json_key (out, key), unit == RS_UNIT_NANOSECONDS ? weight / RS_NS_PER_US : weight);
}

void
rs_print_json_estimated (RsJsonWriter *out, const char *key, double estimated, RsUnit unit)
{
  if (estimated != 0)
    rs_print_json_weight (out, key, estimated, unit);
}

void
rs_print_json_sums (RsJsonWriter *out, double self, double total, RsEstimated estimated, RsUnit unit)
{
  rs_print_json_weight (out, "self", self, unit);
  rs_print_json_weight (out, "total", total, unit);
  rs_print_json_estimated (out, "self_estimated", estimated.self, unit);
  rs_print_json_estimated (out, "total_estimated", estimated.total, unit);
}

void
rs_print_json_omitted (RsJsonWriter *out, const char *key, guint64 count, guint top)
{
  if (count > top)
    rs_json_write_uint (rs_json_key (out, key), count - top);
}

void
rs_print_json_warnings (RsJsonWriter *out, const RsSubject *subject)
{
  const RsProfile *profile = subject->profile;
  locale_t users = rs_i18n_enter_english ();
  g_auto (GStrv) caveats = rs_summary_list_caveats (profile, &subject->scope);
  g_autofree char *lacking = rs_subject_describe_lacking_weight (subject);

  rs_i18n_leave_english (users);
  rs_json_open (rs_json_key (out, "warnings"), '[');
  for (guint32 i = 0; i < profile->warnings.rows.length; i++)
    rs_json_write_interned (out, profile, profile->warnings.text[i]);
  for (char **caveat = caveats; *caveat != NULL; caveat++)
    rs_json_write_string (out, *caveat);
  if (lacking != NULL)
    rs_json_write_string (out, lacking);
  rs_json_close (out, ']');
}

void
rs_print_json_weight_name (RsJsonWriter *out, const RsProfile *profile, RsWeight weight)
{
  rs_json_write_string (rs_json_key (out, "weight"), rs_weight_get_name (profile, weight));
  if (weight >= RS_N_BUILTIN_WEIGHTS)
    rs_json_write_string (rs_json_key (out, "unit"),
                          rs_named_weight_get_unit (profile, weight) == RS_UNIT_NANOSECONDS
                              ? "microseconds"
                              : rs_named_weight_get_unit_name (profile, weight));
}

void
rs_print_json_func (RsJsonWriter *out, const RsCallPaths *paths, RsFuncIndex index)
{
  const RsProfile *profile = paths->profile;
  RsFunc func = rs_call_paths_get_func (paths, index);

  rs_json_write_interned (rs_json_key (out, "name"), profile, func.name);
  if (func.lib != RS_NONE)
    rs_json_write_interned (rs_json_key (out, "library"), profile, profile->libs.name[func.lib]);
  if (func.file != RS_EMPTY_STRING)
    rs_json_write_interned (rs_json_key (out, "file"), profile, func.file);
  if (func.line != 0)
    rs_json_write_uint (rs_json_key (out, "line"), func.line);
}

void
rs_print_json_stack (RsJsonWriter *out, const RsProfile *profile, RsStackIndex stack)
{
  rs_print_json_path (out, rs_profile_get_plain_paths (profile), stack);
}

void
rs_print_json_path (RsJsonWriter *out, const RsCallPaths *paths, RsStackIndex stack)
{
  g_autoptr (GArray) funcs = g_array_new (FALSE, FALSE, sizeof (RsFuncIndex));

  for (RsPathIndex path = stack != RS_NONE ? paths->stack_path[stack] : RS_NONE; path != RS_NONE;
       path = paths->prefix[path])
    g_array_append_val (funcs, paths->func[path]);
  rs_json_open (rs_json_key (out, "stack"), '[');
  for (guint i = funcs->len; i-- > 0;)
    rs_json_write_string (out, rs_call_paths_get_func_name (paths, g_array_index (funcs, RsFuncIndex, i)));
  rs_json_close (out, ']');
}

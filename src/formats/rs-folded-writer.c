#include "formats/rs-folded-writer.h"

#include <math.h>

/* The names of the current line, and those already made safe. */
typedef struct
{
  const RsCallPaths *paths;
  GString **names; /* Per func, made on first use. */
  GArray *funcs;   /* Innermost first. */
} Names;

static GString *
make_safe (const char *name)
{
  GString *safe = g_string_sized_new (strlen (name));

  for (const char *at = name; *at != '\0'; at = g_utf8_next_char (at))
    if (*at == ';')
      g_string_append_c (safe, ':');
    else if (g_unichar_iscntrl (g_utf8_get_char (at)))
      g_string_append_c (safe, ' ');
    else
      g_string_append_len (safe, at, g_utf8_next_char (at) - at);
  return safe;
}

static void
append_path (GString *out, Names *names, RsPathIndex path)
{
  g_array_set_size (names->funcs, 0);
  for (; path != RS_NONE; path = names->paths->prefix[path])
    g_array_append_val (names->funcs, names->paths->func[path]);

  for (guint i = names->funcs->len; i-- > 0;)
    {
      RsFuncIndex func = g_array_index (names->funcs, RsFuncIndex, i);

      if (names->names[func] == NULL)
        names->names[func] = make_safe (rs_call_paths_get_func_name (names->paths, func));
      g_string_append_c (out, ';');
      g_string_append_len (out, names->names[func]->str, names->names[func]->len);
    }
}

static GString *
name_thread (const RsProfile *profile, const RsThread *thread)
{
  RsStringIndex name = thread->name != RS_EMPTY_STRING ? thread->name : thread->tid;

  return make_safe (name != RS_EMPTY_STRING ? rs_profile_get_string (profile, name) : "thread");
}

/* Most readers of the format take only integers. What rounding takes from one line goes to the next, so
 * that the total stays right where there are many short paths. */
static double
take_microseconds (double ns, double *carry_ns)
{
  double us = round ((ns + *carry_ns) / RS_NS_PER_US);

  *carry_ns += ns - us * RS_NS_PER_US;
  return us;
}

void
rs_folded_append_thread (GString *out, const RsCallPaths *paths, const RsStackWeights *weights,
                         RsThreadIndex thread)
{
  const RsProfile *profile = paths->profile;
  g_autoptr (GString) root = name_thread (profile, profile->threads[thread]);
  g_autofree double *self = g_new0 (double, paths->n_paths);
  g_autofree GString **safe_names = g_new0 (GString *, paths->n_funcs);
  g_autoptr (GArray) funcs = g_array_new (FALSE, FALSE, sizeof (RsFuncIndex));
  Names names = { paths, safe_names, funcs };
  double carry_ns = 0;

  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    if (weights->weight[stack] != 0 && paths->stack_path[stack] != RS_NONE)
      self[paths->stack_path[stack]] += weights->weight[stack];

  for (RsPathIndex path = 0; path < paths->n_paths; path++)
    {
      char figure[G_ASCII_DTOSTR_BUF_SIZE];
      double weight = self[path];

      if (weight != 0 && weights->unit == RS_UNIT_NANOSECONDS)
        weight = take_microseconds (weight, &carry_ns);
      if (weight == 0)
        continue;
      g_string_append_len (out, root->str, root->len);
      append_path (out, &names, path);
      g_string_append_c (out, ' ');
      g_string_append (out, g_ascii_formatd (figure, sizeof figure, "%.16g", weight));
      g_string_append_c (out, '\n');
    }

  for (RsFuncIndex func = 0; func < paths->n_funcs; func++)
    if (safe_names[func] != NULL)
      g_string_free (safe_names[func], TRUE);
}

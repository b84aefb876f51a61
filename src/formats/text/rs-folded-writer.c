#include "formats/text/rs-folded-writer.h"

#include <math.h>

#include "model/base/rs-sparse.h"
#include "model/stacks/rs-weighed-paths.h"

typedef struct
{
  const RsCallPaths *paths;
  GString **by_func; /* Made safe on first use. */
  GPtrArray *made;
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
free_name (gpointer name)
{
  g_string_free (name, TRUE);
}

static const GString *
get_name (Names *names, RsFuncIndex func)
{
  if (names->by_func[func] == NULL)
    {
      names->by_func[func] = make_safe (rs_call_paths_get_func_name (names->paths, func));
      g_ptr_array_add (names->made, names->by_func[func]);
    }
  return names->by_func[func];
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

static void
write_line (RsJsonWriter *out, const GString *stack, double weight)
{
  char figure[G_ASCII_DTOSTR_BUF_SIZE];

  rs_json_writer_append (out, stack->str, stack->len);
  rs_json_writer_append (out, " ", 1);
  rs_json_writer_append (out, g_ascii_formatd (figure, sizeof figure, "%.16g", weight), -1);
  rs_json_writer_append (out, "\n", 1);
}

/* The item after @item in preorder, or 0. The names of the items that it leaves are cut from @stack. */
static guint32
move_on (const RsWeighedPaths *tree, guint32 item, Names *names, GString *stack)
{
  if (tree->items[item].first_child != 0)
    return tree->items[item].first_child;
  for (; item != 0; item = tree->items[item].parent)
    {
      g_string_truncate (stack, stack->len - 1 - get_name (names, tree->items[item].func)->len);
      if (tree->items[item].next_sibling != 0)
        return tree->items[item].next_sibling;
    }
  return 0;
}

/* Walks the tree, with the names from the root down in `stack`. */
void
rs_folded_write_thread (RsJsonWriter *out, const RsCallPaths *paths, const RsStackWeights *weights,
                        RsThreadIndex thread)
{
  g_auto (RsWeighedPaths) tree = rs_weighed_paths_make (paths, weights);
  g_autoptr (GString) stack = name_thread (paths->profile, paths->profile->threads[thread]);
  g_autoptr (GPtrArray) made = g_ptr_array_new_with_free_func (free_name);
  Names names = { paths, rs_sparse_new (GString *, paths->n_funcs), made };
  double carry_ns = 0;

  for (guint32 item = tree.items[0].first_child; item != 0 && !rs_json_writer_failed (out);)
    {
      const GString *name = get_name (&names, tree.items[item].func);
      double weight = tree.items[item].self;

      g_string_append_len (g_string_append_c (stack, ';'), name->str, name->len);
      if (weight != 0 && weights->unit == RS_UNIT_NANOSECONDS)
        weight = take_microseconds (weight, &carry_ns);
      if (weight != 0)
        write_line (out, stack, weight);
      item = move_on (&tree, item, &names, stack);
    }
  rs_sparse_free (names.by_func);
}

gboolean
rs_folded_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                 GError **error)
{
  g_autoptr (RsCallPaths) paths = rs_save_options_ref_paths (options, profile);
  g_auto (RsJsonWriter) writer = { 0 };

  rs_json_writer_init (&writer, stream, options->cancellable);
  for (guint32 i = 0; i < rs_save_options_count_threads (options, profile); i++)
    {
      RsThreadIndex thread = rs_save_options_get_thread (options, i);
      RsScope scope = { &thread, 1, rs_save_options_get_range (options), options->weight };
      g_autoptr (RsStackWeights) weights = rs_save_options_weigh (options, profile, &scope);

      rs_folded_write_thread (&writer, paths, weights, thread);
    }
  return rs_json_writer_finish (&writer, error);
}

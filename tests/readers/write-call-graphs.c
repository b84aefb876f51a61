/* callgrind and pstats files, summed up as their own writers would. */
#include "sample-files.h"

#include <string.h>

/* The calls of one function by another, or with NOBODY for that, the function's own figures. */
typedef struct
{
  guint32 func, other;
  guint64 cost, own_cost;
  guint n_calls;
} Sum;

#define NOBODY G_MAXUINT32

static int
compare_sums (gconstpointer a, gconstpointer b)
{
  const Sum *left = a, *right = b;

  if (left->func != right->func)
    return left->func < right->func ? -1 : 1;
  return (left->other + 1 > right->other + 1) - (left->other + 1 < right->other + 1);
}

static void
add_up (GArray *array)
{
  Sum *sums = (Sum *) array->data;
  guint length = 0;

  g_array_sort (array, compare_sums);
  for (guint i = 0; i < array->len; i++)
    if (length > 0 && compare_sums (&sums[length - 1], &sums[i]) == 0)
      {
        sums[length - 1].cost += sums[i].cost;
        sums[length - 1].own_cost += sums[i].own_cost;
        sums[length - 1].n_calls += sums[i].n_calls;
      }
    else
      sums[length++] = sums[i];
  g_array_set_size (array, length);
}

/* Odd numbers stand for a function within itself. */
static void
put_function (GString *out, const char *key, guint32 id, guint8 *is_named)
{
  g_string_append_printf (out, "%s=(%u)", key, id);
  if (!is_named[id])
    g_string_append_printf (out, " f%u%s", id / 2, id % 2 ? "'2" : "");
  g_string_append_c (out, '\n');
  is_named[id] = TRUE;
}

/* A function's own cost lies in one instruction of line 10, and twelve that cost nothing follow. */
GBytes *
write_callgrind (const SampleRun *run)
{
  GString *out = g_string_new ("# callgrind format\nversion: 1\ncreator: callgrind-3.24.0\ncmd: ./main\n"
                               "positions: instr line\nevents: Ir Dr\n\nob=(1) /bin/main\nfl=(1) main.c\n");
  g_autoptr (GArray) sums = g_array_new (FALSE, FALSE, sizeof (Sum));
  g_autofree guint8 *is_named = g_malloc0 ((gsize) run->n_funcs * 2);

  for (guint i = 0; i < run->order->len; i++)
    {
      const SampleStack *stack = sample_run_get (run, i);
      guint32 caller = NOBODY;

      for (guint depth = 0; depth < stack->depth; depth++)
        {
          guint32 id = stack->funcs[depth] * 2 + sample_stack_is_nested (stack, depth);

          g_array_append_vals (sums, &(Sum){ id, NOBODY, depth + 1 == stack->depth ? stack->weight : 0 }, 1);
          if (caller != NOBODY)
            g_array_append_vals (sums, &(Sum){ caller, id, stack->weight, .n_calls = 1 }, 1);
          caller = id;
        }
    }
  add_up (sums);
  for (const Sum *sum = (Sum *) sums->data; sum < (Sum *) sums->data + sums->len; sum++)
    {
      put_function (out, sum->other == NOBODY ? "\nfn" : "cfn", sum->other == NOBODY ? sum->func : sum->other,
                    is_named);
      if (sum->other != NOBODY)
        g_string_append_printf (out, "calls=%u 0x40 3\n", sum->n_calls);
      g_string_append_printf (out, "%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n",
                              sum->other == NOBODY ? "0x4010a0 10" : "+5 *", sum->cost, sum->cost / 1000);
      for (guint i = 0; sum->other == NOBODY && i < 12; i++)
        g_string_append (out, i % 4 == 3 ? "+4 +1 0\n" : "+3 * 0 0\n");
    }
  return g_string_free_to_bytes (g_string_append (out, "\ntotals: 0\n"));
}

static void
put_int (GString *out, guint32 value)
{
  put_fixed (g_string_append_c (out, 'i'), value, 4);
}

static void
put_figures (GString *out, const Sum *sum)
{
  double seconds[] = { (double) sum->own_cost / 1e9, (double) sum->cost / 1e9 };

  put_int (out, sum->n_calls);
  put_int (out, sum->n_calls);
  for (guint i = 0; i < 2; i++)
    g_string_append_len (g_string_append_c (out, 'g'), (const char *) &seconds[i], sizeof (double));
}

/* @numbers has 1 + the number by which each key is referred to. The file's name has number 0. */
static void
put_key (GString *out, guint32 func, guint32 *numbers, guint32 *n_marked)
{
  g_autofree char *name = g_strdup_printf ("f%u", func);

  if (numbers[func] != 0)
    {
      put_fixed (g_string_append_c (out, 'r'), numbers[func] - 1, 4);
      return;
    }
  if (*n_marked == 0)
    g_string_append (out, ")\x03\xda\x07main.py");
  else
    {
      numbers[func] = *n_marked + 1;
      put_fixed (g_string_append (out, "\xa9\x03r"), 0, 4);
    }
  ++*n_marked;
  put_int (out, func + 1);
  g_string_append_printf (out, "z%c%s", (char) strlen (name), name);
}

static gboolean
is_outermost_call (const SampleStack *stack, guint depth)
{
  for (guint outer = 1; outer < depth; outer++)
    if (stack->funcs[outer] == stack->funcs[depth] && stack->funcs[outer - 1] == stack->funcs[depth - 1])
      return FALSE;
  return TRUE;
}

GBytes *
write_pstats (const SampleRun *run)
{
  GString *out = g_string_new ("{");
  g_autoptr (GArray) sums = g_array_new (FALSE, FALSE, sizeof (Sum));
  g_autofree guint32 *numbers = g_new0 (guint32, run->n_funcs);
  guint32 n_marked = 0;

  for (guint i = 0; i < run->order->len; i++)
    for (guint depth = 0; depth < sample_run_get (run, i)->depth; depth++)
      {
        const SampleStack *stack = sample_run_get (run, i);
        Sum sum = { stack->funcs[depth], NOBODY, sample_stack_is_nested (stack, depth) ? 0 : stack->weight,
                    depth + 1 == stack->depth ? stack->weight : 0, 1 };

        g_array_append_val (sums, sum);
        if (depth == 0)
          continue;
        sum.other = stack->funcs[depth - 1];
        sum.cost = is_outermost_call (stack, depth) ? stack->weight : 0;
        g_array_append_val (sums, sum);
      }
  add_up (sums);
  for (guint i = 0; i < sums->len; i++)
    {
      const Sum *sum = &g_array_index (sums, Sum, i);

      g_string_append (out, sum->other == NOBODY && i > 0 ? "0" : "");
      put_key (out, sum->other == NOBODY ? sum->func : sum->other, numbers, &n_marked);
      put_figures (g_string_append (out, sum->other == NOBODY ? ")\x05" : ")\x04"), sum);
      g_string_append (out, sum->other == NOBODY ? "{" : "");
    }
  return g_string_free_to_bytes (g_string_append (out, "00"));
}

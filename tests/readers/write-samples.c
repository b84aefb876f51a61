/* Files of Perfetto, simpleperf and Sysprof. */
#include "sample-files.h"

#include <string.h>

/* Each sample is a nest of slices as long as its weight, on an incremental clock, and a sample of perf. */
GBytes *
write_perfetto (const SampleRun *run)
{
  GString *out = g_string_new (NULL);

  put_proto (out,
             "1{10:1 6{1{1:6 2:5000} 1{1:1 2:1700000000000005000}}}"
             "1{10:2 13:1 59{58:64 11{11:9} 12{1{4:2 1:10}}} 6{1{1:6 2:8000} 1{1:64 2:3 3:1 4:1000}}}"
             "1{10:2 60{1:9 4{1:7 2:7 5:'main'}}} 1{10:2 60{1:8 2:'Load' 8{}}}"
             "1{10:2 12{19{1:1 7:1} 17{1:1 2:'main'} 1{1:1 2:'work'} 3{1:1 2:'n'}}}"
             "1{10:2 8:0 11{9:4 11:8 30:5}} 1{10:2 8:0 11{9:3 23:'Start' 47:#1 4{10:'a' 11{10:'b' 6:'c'}}}}");
  for (guint func = 1; func <= run->n_funcs; func++)
    put_proto (out, "1{10:2 12{6{1:%u 2:%u 3:1} 2{1:%u 2:'f%u'} 5{1:%u 2:'f%u'}}}", func, func, func,
               func - 1, func, func - 1);
  for (guint i = 0; i < run->stacks->len; i++)
    {
      const SampleStack *stack = &g_array_index (run->stacks, SampleStack, i);
      g_autoptr (GString) frames = g_string_new (NULL);

      for (guint depth = 0; depth < stack->depth; depth++)
        g_string_append_printf (frames, " 2:%u", stack->funcs[depth] + 1);
      put_proto (out, "1{10:2 12{7{1:%u%s}}}", i + 1, frames->str);
    }
  for (guint i = 0; i < run->order->len; i++)
    {
      const SampleStack *stack = sample_run_get (run, i);

      for (guint depth = 0; depth < stack->depth; depth++)
        put_proto (out, "1{8:0 13:2 11{9:1 3:1 10:%u 4{1:1 4:%u}} 3:1000 10:2}", stack->funcs[depth] + 1, i);
      put_proto (out, "1{8:0 13:2 66{2:7 3:7 4:%u} 3:1000 10:2}", g_array_index (run->order, guint32, i) + 1);
      for (guint depth = 0; depth < stack->depth; depth++)
        put_proto (out, "1{8:%u 13:2 11{9:2} 3:1000 10:2}", depth == 0 ? stack->weight / 1000 : 0);
    }
  return g_string_free_to_bytes (out);
}

/* Empties @record. */
static void
put_record (GString *out, GString *record)
{
  put_fixed (out, record->len, 4);
  g_string_append_len (out, record->str, (gssize) record->len);
  g_string_truncate (record, 0);
}

GBytes *
write_simpleperf (const SampleRun *run)
{
  GString *out = g_string_new_len ("SIMPLEPERF\1", 12);
  g_autoptr (GString) record = g_string_new (NULL), text = g_string_new (NULL);

  put_proto (record, "5{1:'cpu-clock' 2:'app'}");
  put_record (out, record);
  for (guint i = 0; i < run->order->len; i++)
    {
      const SampleStack *stack = sample_run_get (run, i);

      g_string_truncate (text, 0);
      for (guint depth = stack->depth; depth-- > 0;)
        g_string_append_printf (text, "3{1:%u 2:4 3:%u}", 0x100000 + stack->funcs[depth] * 64,
                                stack->funcs[depth]);
      put_proto (record, "1{1:%u000000 2:7 %s 4:%u 5:0}", i + 1, text->str, stack->weight);
      put_record (out, record);
    }
  g_string_truncate (text, 0);
  for (guint func = 0; func < run->n_funcs; func++)
    g_string_append_printf (text, "3:'f%u'", func);
  put_proto (record, "3{1:4 2:'/lib/libapp.so' %s}", text->str);
  put_record (out, record);
  put_proto (record, "4{1:7 2:7 3:'main'}");
  put_record (out, record);
  put_record (out, record);
  return g_string_free_to_bytes (out);
}

/* ---- Sysprof ---- */

#define CODE_START 0x7f0000001000

static void
put_padded (GString *out, const char *text, gsize size)
{
  put_fixed (g_string_append (out, text), 0, size - strlen (text));
}

/* Empties @body. */
static void
put_frame (GString *out, guint type, guint64 time_us, GString *body)
{
  put_fixed (body, 0, -body->len % 8);
  put_fixed (out, 24 + body->len, 4);
  put_fixed (out, 7, 4);
  put_fixed (out, 1000000 + time_us * 1000, 8);
  put_fixed (out, type, 8);
  g_string_append_len (out, body->str, (gssize) body->len);
  g_string_truncate (body, 0);
}

static void
put_chain (GString *body, const SampleStack *stack)
{
  put_fixed (body, -512, 8);
  for (guint depth = stack->depth; depth-- > 0;)
    put_fixed (body, CODE_START + (guint64) stack->funcs[depth] * 64 + 5, 8);
}

static void
put_symbols (GString *out, GString *body, guint n_funcs)
{
  g_autoptr (GString) rows = g_string_new (NULL), names = g_string_new (NULL);
  const gsize chunk_size = 4000;

  for (guint64 func = 0; func < n_funcs; func++)
    {
      put_fixed (rows, CODE_START + func * 64, 8);
      put_fixed (rows, CODE_START + func * 64 + 64, 8);
      put_fixed (rows, 7, 4);
      put_fixed (rows, (n_funcs + 1) * (gsize) 32 + names->len, 12);
      g_string_append_printf (names, "f%u%c", (guint) func, '\0');
    }
  put_fixed (rows, 0, 32);
  g_string_append_len (rows, names->str, (gssize) names->len);
  for (gsize at = 0; at < rows->len; at += chunk_size)
    {
      put_fixed (body, at + chunk_size >= rows->len, 2);
      put_fixed (body, MIN (chunk_size, rows->len - at), 2);
      put_padded (body, "__symbols__", 256);
      put_frame (out, 13, 0,
                 g_string_append_len (body, rows->str + at, (gssize) MIN (chunk_size, rows->len - at)));
    }
}

static void
put_mark_and_counter (GString *out, GString *body)
{
  put_fixed (body, 5000, 8);
  put_padded (body, "GTK", 24);
  put_padded (body, "layout", 40);
  put_padded (body, "box", 4);
  put_frame (out, 10, 2, body);

  put_fixed (body, 1, 8);
  put_padded (body, "Memory", 32);
  put_padded (body, "Used", 32 + 52);
  put_fixed (body, 3, 12);
  put_frame (out, 8, 0, body);
  put_fixed (body, 1, 8);
  put_fixed (body, 3, 32);
  put_fixed (body, 4096, 64);
  put_frame (out, 9, 1, body);
}

/* Each sample also allocates its weight. Only the first block is freed, by a frame that comes before it. */
GBytes *
write_sysprof (const SampleRun *run)
{
  GString *out = g_string_new_len ("\x5e\x97\xca\xfd\1\1\0", 8);
  g_autoptr (GString) body = g_string_new (NULL);

  put_padded (out, "2023-11-14T22:13:20Z", 64);
  put_fixed (out, 1000000, 256 - 72);
  put_padded (body, "/bin/main --fast", 17);
  put_frame (out, 4, 0, body);
  put_fixed (body, CODE_START, 8);
  put_fixed (body, CODE_START + (guint64) run->n_funcs * 64, 24);
  put_padded (body, "/bin/main", 10);
  put_padded (body, "@abcd", 6);
  put_frame (out, 3, 0, body);
  put_mark_and_counter (out, body);
  put_fixed (body, 16, 24);
  put_frame (out, 14, 1, body);
  for (guint64 i = 0; i < run->order->len; i++)
    {
      const SampleStack *stack = sample_run_get (run, i);

      put_fixed (body, stack->depth + 1, 4);
      put_fixed (body, 7, 4);
      put_chain (body, stack);
      put_frame (out, 2, i * 1000, body);
      put_fixed (body, 16 + i * 16, 8);
      put_fixed (body, stack->weight, 8);
      put_fixed (body, 7, 4);
      put_fixed (body, stack->depth + 1, 4);
      put_chain (body, stack);
      put_frame (out, 14, i * 1000, body);
    }
  put_symbols (out, body, run->n_funcs);
  return g_string_free_to_bytes (out);
}

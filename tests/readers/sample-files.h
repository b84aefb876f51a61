/* Writes one made-up run of a program in each of the formats that Ringside only reads. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define SAMPLE_MAX_DEPTH 24

typedef struct
{
  guint32 funcs[SAMPLE_MAX_DEPTH]; /* Outermost first. Function 7 is named "f7". */
  guint depth;
  guint weight;
} SampleStack;

typedef struct
{
  guint n_funcs;
  GArray *stacks;
  GArray *order; /* guint32: the stack of each sample. */
} SampleRun;

/* Unless it @recurses, a function calls only those with higher numbers. */
SampleRun sample_run_make (guint32 seed, guint n_funcs, guint n_stacks, guint n_samples, gboolean recurses);
void sample_run_clear (SampleRun *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SampleRun, sample_run_clear)

static inline const SampleStack *
sample_run_get (const SampleRun *self, guint sample)
{
  return &g_array_index (self->stacks, SampleStack, g_array_index (self->order, guint32, sample));
}

/* Whether the function at @depth is also further out. */
gboolean sample_stack_is_nested (const SampleStack *self, guint depth);

typedef struct
{
  const char *name;
  GBytes *(*write) (const SampleRun *run);
  const char *weight; /* That has the stacks' weights, or NULL if the samples only count. */
  gboolean has_stacks;
} SampleFormat;

/* It ends with a NULL name. Where there are stacks there is one thread, "main". */
extern const SampleFormat sample_formats[];

GBytes *write_callgrind (const SampleRun *run);
GBytes *write_pstats (const SampleRun *run);
GBytes *write_jfr (const SampleRun *run);
GBytes *write_perfetto (const SampleRun *run);
GBytes *write_sysprof (const SampleRun *run);
GBytes *write_simpleperf (const SampleRun *run);

/* ---- Bytes ---- */

void put_fixed (GString *out, guint64 value, guint size);
void put_varint (GString *out, guint64 value);
/* A protobuf message from text such as "1:5 2{1:'name' 3:#7}", where # marks a number of 64 fixed bits. */
void put_proto (GString *out, const char *format, ...) G_GNUC_PRINTF (2, 3);
GBytes *write_proto (const char *text);
void put_proto_bytes (GString *out, guint number, const char *data, gsize size);

G_END_DECLS

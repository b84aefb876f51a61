/* Fuzz targets. Each takes any bytes, and ends the process if it finds a fault. */
#pragma once

#include "formats/rs-save.h"

G_BEGIN_DECLS

/* Opens the bytes as a file, whatever its format. */
void rs_fuzz_load (const guint8 *data, gsize size);
/* Opens the bytes as the chunks of a capture, each after its size in two bytes. It packs and checksums them,
 * since no mutation of a real capture gets past that. */
void rs_fuzz_capture (const guint8 *data, gsize size);
/* Opens a perf.data file for which perf prints the bytes. perf itself is not under test. */
void rs_fuzz_perf_data (const guint8 *data, gsize size);
/* Takes the bytes as a module: unwinds through it, names its code and plans to trace it. */
void rs_fuzz_elf (const guint8 *data, gsize size);
/* Writes the bytes into the rings of a program, and has a collector read them. */
void rs_fuzz_ring (const guint8 *data, gsize size);
RsProfile *rs_fuzz_decode_rings (const guint8 *data, gsize size);
GBytes *rs_fuzz_make_ring_seed (void);

/* The steps are each writer, whose output is then opened; the common queries; and cutting, stripping and
 * merging. An input takes the one that its size picks, since all together would leave the readers little of
 * the time. */
#define RS_FUZZ_N_STEPS (RS_N_FORMATS + 2)
void rs_fuzz_exercise (const RsProfile *profile, gsize step);

/* Calls @add with small valid inputs for each target: those in @folder, and what the writers make. */
typedef void (*RsSeedFunc) (const char *target, const char *name, GBytes *bytes, gpointer user_data);
void rs_fuzz_list_seeds (const char *folder, RsSeedFunc add, gpointer user_data);

typedef struct
{
  const char *name;
  void (*run) (const guint8 *data, gsize size);
} RsFuzzTarget;

const RsFuzzTarget *rs_fuzz_find_target (const char *name);

/* What @format makes of @profile, or NULL if it fails or grows far past the size of any input. */
GBytes *rs_fuzz_write (const RsProfile *profile, RsFormat format);

G_END_DECLS

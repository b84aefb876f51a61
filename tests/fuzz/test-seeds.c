/* Replays the fuzzers' seeds, whole and damaged, so that the targets keep working without clang. */
#include "formats/rs-load.h"
#include "fuzz.h"

#define N_MUTANTS 40

typedef struct
{
  const RsFuzzTarget *target;
  GBytes *bytes;
} Seed;

static void
test_seed (gconstpointer data)
{
  const Seed *seed = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gsize size;
  const guint8 *original = g_bytes_get_data (seed->bytes, &size);

  if (seed->target->run == rs_fuzz_load)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (RsProfile) profile = rs_profile_load_bytes (seed->bytes, NULL, &error);

      g_assert_no_error (error);
      g_assert_cmpuint (profile->stacks.rows.length, >, 0);
      for (guint step = 0; step < RS_FUZZ_N_STEPS; step++)
        rs_fuzz_exercise (profile, step);
    }
  seed->target->run (original, size);

  for (guint i = 0; i < N_MUTANTS; i++)
    {
      g_autofree guint8 *mutant = g_memdup2 (original, size);
      gsize at = g_rand_int_range (random, 0, size);

      mutant[at] = original[g_rand_int_range (random, 0, size)];
      seed->target->run (mutant, i % 4 == 0 ? at : size);
    }
}

/* A seed that the collector threw away whole would leave the fuzzer nothing to vary. */
static void
test_ring_seed_is_understood (void)
{
  g_autoptr (GBytes) seed = rs_fuzz_make_ring_seed ();
  g_autoptr (RsProfile) profile =
      rs_fuzz_decode_rings (g_bytes_get_data (seed, NULL), g_bytes_get_size (seed));
  const RsThread *thread = profile->threads[0];

  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  g_assert_cmpuint (thread->n_levels, ==, 3);
  g_assert_cmpuint (thread->levels[2].notes.rows.length, ==, 1);
  g_assert_cmpuint (thread->allocations.rows.length, ==, 1);
  g_assert_cmpuint (rs_profile_find_string (profile, "queue"), !=, RS_NONE);
  g_assert_cmpuint (rs_profile_find_string (profile, "Job"), !=, RS_NONE);
}

static void
free_seed (gpointer data)
{
  g_bytes_unref (((Seed *) data)->bytes);
  g_free (data);
}

static void
add_test (const char *target, const char *name, GBytes *bytes, gpointer seeds)
{
  g_autofree char *path = g_strconcat ("/fuzz/", name, NULL);
  Seed *seed = g_memdup2 (&(Seed){ rs_fuzz_find_target (target), g_bytes_ref (bytes) }, sizeof (Seed));

  g_ptr_array_add (seeds, seed);
  g_test_add_data_func (path, seed, test_seed);
}

int
main (int argc, char **argv)
{
  g_autofree char *folder = NULL;
  g_autoptr (GPtrArray) seeds = g_ptr_array_new_with_free_func (free_seed);

  g_test_init (&argc, &argv, NULL);
  folder = g_test_build_filename (G_TEST_DIST, "fuzz", "seeds", NULL);
  rs_fuzz_list_seeds (folder, add_test, seeds);
  g_test_add_func ("/fuzz/ring-seed-is-understood", test_ring_seed_is_understood);
  return g_test_run ();
}

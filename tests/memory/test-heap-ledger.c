/* The collector's ledger and the model's weights, against a plain account of the same random changes. */
#include "collector/events/rs-heap-mappings.h"
#include "heap-queries.h"
#include "rs-test-profiles.h"

#define N_SITES 3
#define N_THREADS 3
#define N_PLACES 300
#define PAGE 4096

static const char *const site_names[N_SITES] = { "first", "second", "third" };

typedef struct
{
  RsBuilder *builder;
  RsHeapLedger *ledger;
  RsStackIndex stacks[N_SITES];
  gint64 time_ns;
  double level; /* As the ledger tells it. */

  double bytes[N_SITES], n_blocks[N_SITES], held[N_SITES], at_peak[N_SITES], peak;
} Account;

static void
follow_level (gint64 time_ns, double change, double n_operations, gpointer account)
{
  ((Account *) account)->level += change;
}

static void
open_account (Account *self)
{
  RsProcessIndex process;

  *self = (Account){ rs_builder_new () };
  rs_builder_peek (self->builder)->meta.flags |= RS_PROFILE_RECORDED;
  process = rs_builder_add_process (self->builder, RS_EMPTY_STRING, RS_EMPTY_STRING);
  for (int i = 0; i < N_THREADS; i++)
    rs_builder_add_thread (self->builder, process, RS_EMPTY_STRING, RS_EMPTY_STRING);
  for (int i = 0; i < N_SITES; i++)
    self->stacks[i] = rs_test_intern_stack (self->builder, site_names[i]);
  self->ledger = rs_heap_ledger_new (self->builder, follow_level, self);
}

static RsHeapOrigin
draw_origin (Account *self, GRand *random, int site)
{
  self->time_ns += g_rand_int_range (random, 0, 3) * 2000;
  return (RsHeapOrigin){ self->time_ns, g_rand_int_range (random, 0, N_THREADS), self->stacks[site] };
}

static double
sum_held (const Account *self)
{
  return self->held[0] + self->held[1] + self->held[2];
}

static void
note_peak (Account *self)
{
  if (sum_held (self) <= self->peak)
    return;
  self->peak = sum_held (self);
  memcpy (self->at_peak, self->held, sizeof self->held);
}

static RsProfile *
close_account (Account *self)
{
  RsProfile *profile;

  rs_heap_ledger_flush (self->ledger);
  rs_heap_ledger_free (self->ledger);
  profile = rs_builder_finish (self->builder, NULL);
  rs_builder_free (self->builder);
  g_assert_cmpfloat (self->level, ==, sum_held (self));
  for (int i = 0; i < N_SITES; i++)
    {
      g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_BYTES, site_names[i]), ==, self->bytes[i]);
      g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_RETAINED, site_names[i]), ==, self->held[i]);
    }
  g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_PEAK, ""), ==, self->peak);
  return profile;
}

static void
check_blocks (guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (RsProfile) profile = NULL;
  int sizes[10 * N_PLACES] = { 0 }, sites[10 * N_PLACES] = { 0 };
  Account account;

  open_account (&account);
  for (int i = 0; i < 30000; i++)
    {
      /* A few addresses are used again and again, and the others seldom. */
      int place = g_rand_int_range (random, 0, g_rand_boolean (random) ? 5 : G_N_ELEMENTS (sizes));
      int site = g_rand_int_range (random, 0, N_SITES);
      RsHeapOrigin origin = draw_origin (&account, random, site);

      account.held[sites[place]] -= sizes[place];
      sizes[place] = g_rand_boolean (random) ? g_rand_int_range (random, 1, 5000) : 0;
      sites[place] = site;
      if (sizes[place] == 0)
        rs_heap_ledger_end_block (account.ledger, &origin, 16 + 16 * (guint64) place);
      else
        rs_heap_ledger_begin_block (account.ledger, &origin, 16 + 16 * (guint64) place, sizes[place], 1);
      account.held[site] += sizes[place];
      account.bytes[site] += sizes[place];
      account.n_blocks[site] += sizes[place] > 0;
      note_peak (&account);
    }
  profile = close_account (&account);
  for (int i = 0; i < N_SITES; i++)
    {
      g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_ALLOCATIONS, site_names[i]), ==,
                         account.n_blocks[i]);
      g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_PEAK, site_names[i]), ==, account.at_peak[i]);
    }
}

static void
test_blocks (void)
{
  for (guint32 seed = 0; seed < 5; seed++)
    check_blocks (seed);
}

static void
test_mappings (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  RsPagesState states[N_PLACES] = { RS_PAGES_UNKNOWN };
  int sites[N_PLACES] = { 0 };
  RsHeapMappings *mappings;
  Account account;

  open_account (&account);
  mappings = rs_heap_mappings_new (account.ledger);
  for (int i = 0; i < 5000; i++)
    {
      guint64 start = g_rand_int_range (random, 1, N_PLACES - 20),
              end = start + g_rand_int_range (random, 0, 20);
      gboolean protects = g_rand_boolean (random);
      RsPagesState state = g_rand_int_range (random, protects, RS_PAGES_USABLE + 1);
      int site = g_rand_int_range (random, 0, N_SITES);
      RsHeapOrigin origin = draw_origin (&account, random, site);

      (protects ? rs_heap_mappings_protect : rs_heap_mappings_replace) (mappings, &origin, start * PAGE,
                                                                        end * PAGE, state);
      for (guint64 page = start; page < end; page++)
        if (!protects || (states[page] != RS_PAGES_UNKNOWN && states[page] != state))
          {
            account.held[sites[page]] -= states[page] == RS_PAGES_USABLE ? PAGE : 0;
            states[page] = state;
            sites[page] = site;
            account.held[site] += state == RS_PAGES_USABLE ? PAGE : 0;
            account.bytes[site] += state == RS_PAGES_USABLE ? PAGE : 0;
          }
      note_peak (&account);
      g_assert_cmpint (rs_heap_mappings_get_state (mappings, end * PAGE), ==, states[end]);
    }
  rs_heap_mappings_free (mappings);
  rs_profile_unref (close_account (&account));
}

/* A hundred samples that each stand for ten blocks, whether or not they become one row. */
static void
test_error (void)
{
  g_autoptr (RsProfile) profile = NULL;
  Account account;

  open_account (&account);
  for (gint64 i = 0; i < 100; i++)
    {
      rs_heap_ledger_begin_block (account.ledger, &(RsHeapOrigin){ 2 * i, 0, account.stacks[0] }, 16, 80, 10);
      rs_heap_ledger_end_block (account.ledger, &(RsHeapOrigin){ 2 * i + 1, 0, RS_NONE }, 16);
    }
  account.bytes[0] = 8000;
  account.peak = 80;
  profile = close_account (&account);
  g_assert_cmpuint (profile->threads[0]->allocations.rows.length, ==, 4);
  g_assert_cmpfloat_with_epsilon (
      rs_test_weigh_range (profile, RS_WEIGHT_BYTES, "", (RsRange){ 0, 1000 }).variance, 100 * 80 * 80 * 0.9,
      1);
  g_assert_cmpfloat_with_epsilon (
      rs_test_weigh_range (profile, RS_WEIGHT_ALLOCATIONS, "", (RsRange){ 0, 1000 }).variance, 100 * 10 * 9,
      0.1);
}

/* What was made before the range counts, and a lucky sample does not outbid what was surely there. */
static void
test_peak_of_range (void)
{
  static const struct
  {
    gint64 start_ms, end_ms, bytes;
    guint32 count;
  } blocks[N_SITES] = { { 10, 50, 1000, 1 }, { 20, 30, 500, 1 }, { 40, 45, 2000, 100 } };
  g_autoptr (RsProfile) profile = NULL;
  Account account;

  open_account (&account);
  for (gint64 ms = 0; ms <= 50; ms++)
    for (int i = 0; i < N_SITES; i++)
      {
        RsHeapOrigin origin = { ms * RS_NS_PER_MS, 0, account.stacks[i] };

        if (ms == blocks[i].start_ms)
          rs_heap_ledger_begin_block (account.ledger, &origin, 16 << i, blocks[i].bytes, blocks[i].count);
        if (ms == blocks[i].end_ms)
          rs_heap_ledger_end_block (account.ledger, &origin, 16 << i);
        account.bytes[i] = (double) blocks[i].bytes;
      }
  account.peak = 1500;
  profile = close_account (&account);
  for (gint64 ms = 5; ms < 60; ms += 10)
    g_assert_cmpfloat (rs_test_weigh_range (profile, RS_WEIGHT_PEAK, "",
                                            (RsRange){ ms * RS_NS_PER_MS, (ms + 1) * RS_NS_PER_MS })
                           .weight,
                       ==,
                       ms == 5 || ms == 55 ? 0
                       : ms == 25          ? 1500
                                           : 1000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/blocks", test_blocks);
  g_test_add_func ("/mappings", test_mappings);
  g_test_add_func ("/error", test_error);
  g_test_add_func ("/peak-of-range", test_peak_of_range);
  return g_test_run ();
}

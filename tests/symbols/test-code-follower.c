/* Code without CFI is unwound by following its instructions. */
#include <dlfcn.h>
#include <link.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "collector/unwind/rs-code-follower.h"
#include "collector/unwind/rs-effects.h"
#include "collector/unwind/rs-unwinder.h"
#include "rs-fixture.h"
#include "symbols/rs-location.h"

#define MAX_DEPTH 64

/* ---- Rules against the compiler's own ---- */

typedef struct
{
  RsCodeFollower *follower;
  RsEffectsDecoder *decoder;
  guint n_places;
  guint n_found;
} Comparison;

static void
compare_rule (Comparison *self, const RsFde *fde, RsLocation next, gboolean after_call)
{
  RsUnwindRule expected = rs_unwind_rule_from_fde (fde, next.address - after_call, NULL);
  RsUnwindRule rule = rs_code_follower_find_rule (self->follower, next, after_call);
  gboolean is_true = rule.kind == expected.kind && rule.cfa_offset == expected.cfa_offset;

  self->n_places++;
  self->n_found += rule.kind != RS_RULE_MISSING;
  if (rule.kind == RS_RULE_MISSING || expected.kind != RS_RULE_SIMPLE
      || (rule.kind == RS_RULE_SIMPLE && rule.cfa_register != expected.cfa_register))
    return;
  /* A register that is saved but not yet changed is in both places, and a prologue's CFI may come late. */
  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    is_true &= rule.slots[i] == expected.slots[i] || rule.slots[i] == RS_SLOT_UNCHANGED
               || rule.slots[i] == RS_SLOT_LOST || (expected.slots[i] == RS_SLOT_UNCHANGED && !after_call);
  if (!is_true)
    g_test_fail_printf ("False rule at %s+%#lx", rs_module_get_name (next.module), next.address);
}

static void
compare_function (Comparison *self, RsLocation place, const RsFde *fde)
{
  while (place.address < fde->end)
    {
      RsSlice code = rs_location_get_code (place);
      RsEffects effects = rs_effects_decode (self->decoder, code, place.address);

      if (effects.size == 0)
        return;
      /* Padding is never run. */
      if (rs_isa_measure_nops (code, 1) == 0 && place.address % 13 == 0)
        compare_rule (self, fde, place, FALSE);
      place.address += effects.size;
      if (effects.flow == RS_TRANSFER_CALL)
        compare_rule (self, fde, place, TRUE);
    }
}

static void
test_rules (void)
{
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsCodeFollower) follower = rs_code_follower_new ();
  Comparison comparison = { follower, rs_effects_decoder_new () };
  RsCodeExtents functions;
  struct link_map *map;
  RsModule *module;
  RsFde fde;

  g_assert_cmpint (dlinfo (dlopen ("libglib-2.0.so.0", RTLD_LAZY), RTLD_DI_LINKMAP, &map), ==, 0);
  module = rs_module_cache_open (modules, map->l_name);
  functions = rs_module_list_functions (module);
  for (gsize i = 0; i < functions.length; i += 3)
    if (rs_module_find_fde (module, functions.items[i].start, &fde))
      compare_function (&comparison, (RsLocation){ module, fde.start }, &fde);
  g_test_message ("%u rules for %u places", comparison.n_found, comparison.n_places);
  g_assert_cmpuint (comparison.n_places, >, 1000);
  g_assert_cmpuint (comparison.n_found, >, comparison.n_places * 0.9);
  rs_extents_clear (&functions);
  rs_effects_decoder_free (comparison.decoder);
}

/* ---- Whole walks at every instruction of a musl program, against the calls that it was seen to make ---- */

typedef struct
{
  GPid pid;
  RsAddressSpace *space;
  RsUnwinder *unwinder;
  guint64 callers[MAX_DEPTH]; /* Their stack pointers, outermost first. */
  guint depth;
} Stepped;

static gsize
read_process (guint64 address, void *buffer, gsize length, gpointer user_data)
{
  const Stepped *self = user_data;
  gssize got = process_vm_readv (self->pid, &(struct iovec){ buffer, length }, 1,
                                 &(struct iovec){ (void *) address, length }, 1, 0);

  return MAX (got, 0);
}

static const RsWalk *
walk_process (Stepped *self)
{
  RsUnwindInput input = { self->space, .read = read_process, .user_data = self };
  struct user_regs_struct saved;

  g_assert_no_errno ((int) ptrace (PTRACE_GETREGS, self->pid, NULL, &saved));
  rs_registers_set (&input.registers, RS_REGISTER_PC, saved.rip);
  rs_registers_set (&input.registers, RS_REGISTER_SP, saved.rsp);
  rs_registers_set (&input.registers, RS_REGISTER_FP, saved.rbp);
  return rs_unwinder_walk (self->unwinder, &input);
}

static int
wait_for_stop (GPid pid)
{
  int status;

  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  return WIFSTOPPED (status) ? WSTOPSIG (status) : 0;
}

static int
step (Stepped *self, int signal_number)
{
  ptrace (PTRACE_SINGLESTEP, self->pid, NULL, (void *) (long) (signal_number == SIGTRAP ? 0 : signal_number));
  return wait_for_stop (self->pid);
}

static void
check_walk (Stepped *self, const RsWalk *walk)
{
  RsLocation place = walk->frames[0].location;
  gboolean is_true =
      walk->end == RS_WALK_ROOT ? walk->n_frames == self->depth + 1 : walk->n_frames <= self->depth + 1;

  for (guint i = 1; is_true && i < walk->n_frames; i++)
    is_true = self->callers[self->depth - i] == walk->frames[i].stack_pointer;
  if (!is_true)
    g_error ("False stack at %s+%#lx", rs_module_get_name (place.module), place.address);
}

static void
test_stepped (gconstpointer flags)
{
  g_autofree char *script = g_strconcat ("musl-gcc $SRC/musl.c -o musl -O2 ", flags, NULL);
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsUnwinder) unwinder = rs_unwinder_new ();
  g_autoptr (RsAddressSpace) space = NULL;
  RsEffectsDecoder *decoder;
  Stepped self = { .unwinder = unwinder };
  guint n_steps = 0, n_whole = 0;
  const RsWalk *walk;

  if (rs_fixture_skip_without ("musl-gcc"))
    return;
  rs_fixture_run (script);
  g_assert_true (g_spawn_async (NULL, (char *[]){ (char *) rs_test_scratch_path ("musl"), NULL }, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &self.pid, NULL));
  if (wait_for_stop (self.pid) != SIGSTOP)
    {
      g_test_skip ("ptrace is not allowed");
      return;
    }
  self.space = space = rs_address_space_new (modules, self.pid);
  rs_fixture_read_maps (space, 0);
  decoder = rs_effects_decoder_new ();

  walk = walk_process (&self);
  g_assert_cmpint (walk->end, ==, RS_WALK_ROOT);
  for (guint i = walk->n_frames; i-- > 1;)
    self.callers[self.depth++] = walk->frames[i].stack_pointer;
  for (int signal_number = SIGTRAP; signal_number != SIGSTOP; n_steps++)
    {
      RsWalkFrame last = walk->frames[0];
      RsTransfer flow = rs_effects_decode (decoder, rs_location_get_code (last.location), 0).flow;
      gboolean enters_handler = signal_number != SIGTRAP;

      g_assert_cmpint (signal_number = step (&self, signal_number), !=, 0);
      walk = walk_process (&self);
      if (enters_handler || (flow == RS_TRANSFER_CALL && walk->frames[0].stack_pointer != last.stack_pointer))
        self.callers[self.depth++] = last.stack_pointer;
      if (enters_handler)
        self.callers[self.depth++] = walk->frames[0].stack_pointer + RS_CALL_PUSH_SIZE;
      while (self.callers[self.depth - 1] <= walk->frames[0].stack_pointer)
        self.depth--;
      check_walk (&self, walk);
      n_whole += walk->end == RS_WALK_ROOT;
    }
  kill (self.pid, SIGKILL);
  wait_for_stop (self.pid);
  rs_effects_decoder_free (decoder);

  g_test_message ("%u whole stacks in %u steps", n_whole, n_steps);
  g_assert_cmpuint (n_steps, >, 5000);
  g_assert_cmpuint (n_whole, >=, n_steps * 0.999);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/code-follower/rules", test_rules);
  g_test_add_data_func ("/code-follower/stepped/dynamic", "", test_stepped);
  g_test_add_data_func ("/code-follower/stepped/static-stripped", "-static -s", test_stepped);
  g_test_add_data_func ("/code-follower/stepped/no-tables", "-fno-asynchronous-unwind-tables", test_stepped);
  return g_test_run ();
}

#include <dlfcn.h>
#include <link.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "../programs/processor.h"
#include "collector/arch/rs-tracee.h"
#include "collector/unwind/rs-libunwind-step.h"
#include "collector/unwind/rs-unwind-rule.h"
#include "rs-fixture.h"
#include "symbols/rs-location.h"

#define STACK G_GUINT64_CONSTANT (0x7f0000000000)
#define MAX_DEPTH 64
#define ARM64_SIGRETURN G_GUINT64_CONSTANT (0xd4000001d2801168)

/* ---- Rules against libunwind, over real libraries ---- */

/* Memory in which each word tells its own address. */
static gsize
read_made_up (guint64 address, void *buffer, gsize length, gpointer user_data)
{
  for (gsize i = 0; i < length / 8; i++)
    ((guint64 *) buffer)[i] = ~(address + i * 8);
  return length;
}

static RsRegisters
make_up_registers (void)
{
  RsRegisters registers = { 0 };

  for (RsRegister which = 0; which < RS_N_REGISTERS; which++)
    rs_registers_set (&registers, which, STACK + (which + 1) * 0x1000000);
  return registers;
}

static void
compare_rule (RsLibunwindStepper *stepper, RsLocation location, RsUnwindRule rule)
{
  const RsRegisters before = make_up_registers ();
  RsUnwindInput input = { .read = read_made_up };
  RsRegisters after = before;
  RsStackMemory memory;
  RsWalkEnd end;
  guint64 cfa;

  rs_stack_memory_reset (&memory, &input);
  if (!rs_libunwind_stepper_step (stepper, &memory, location, location.address, &after, &end))
    g_error ("libunwind fails at %s+%#lx", rs_module_get_name (location.module), location.address);
  /* On ARM64, libunwind takes any code with the bits of a sigreturn for one. */
  if (rule.kind != RS_RULE_SIMPLE
      || (RS_HAS_LINK_REGISTER
          && (~rs_slice_get_field (rs_location_get_code (location), 0, 8) & ARM64_SIGRETURN) == 0))
    return;
  cfa = before.value[rule.cfa_register] + rule.cfa_offset;
  if (after.value[RS_REGISTER_SP] != cfa)
    g_error ("Another CFA at %s+%#lx", rs_module_get_name (location.module), location.address);
  g_assert_cmphex (after.value[RS_REGISTER_PC], ==,
                   rule.return_slot == RS_SLOT_UNCHANGED ? before.value[RS_REGISTER_RA]
                                                         : ~(cfa - rule.return_slot * 8));
  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    if (rule.slots[i] != RS_SLOT_LOST)
      g_assert_cmphex (after.value[rs_callee_saved_registers[i]], ==,
                       rule.slots[i] == RS_SLOT_UNCHANGED ? before.value[rs_callee_saved_registers[i]]
                                                          : ~(cfa - rule.slots[i] * 8));
}

/* The CFI of lazy binding on ARM64 leaves out what the PLT has pushed, and libunwind believes it. */
static gboolean
has_mended_rules (const RsFde *fde)
{
  return RS_HAS_LINK_REGISTER
         && rs_unwind_rule_from_fde (fde, fde->start, NULL).return_slot != RS_SLOT_UNCHANGED;
}

static void
compare_module (RsLibunwindStepper *stepper, RsModule *module, guint counts[])
{
  const RsElf *elf = rs_module_get_elf (module);

  for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->n_segments; segment++)
    for (guint64 offset = 0; (segment->p_flags & PF_X) && offset < segment->p_filesz;
         offset +=
         RS_CODE_ALIGNMENT * (g_test_thorough () ? 1 : g_test_rand_int_range (1, 100 / RS_CODE_ALIGNMENT)))
      {
        RsLocation location = { module, segment->p_vaddr + offset };
        RsUnwindRule rule;
        RsFde fde;

        if (!rs_module_find_fde (module, location.address, &fde))
          continue;
        rule = rs_unwind_rule_from_fde (&fde, location.address, NULL);
        counts[rule.kind]++;
        if (rule.kind != RS_RULE_ROOT && !has_mended_rules (&fde))
          compare_rule (stepper, location, rule);
      }
}

static void
test_rules (void)
{
  static const char *const libraries[] = { "libc.so.6",      "libm.so.6",        RS_LOADER_PATH,
                                           "libstdc++.so.6", "libglib-2.0.so.0", "libzstd.so.1" };
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsLibunwindStepper) stepper = rs_libunwind_stepper_new ();
  guint counts[RS_RULE_BROKEN + 1] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (libraries); i++)
    {
      struct link_map *map;

      g_assert_cmpint (dlinfo (dlopen (libraries[i], RTLD_LAZY), RTLD_DI_LINKMAP, &map), ==, 0);
      compare_module (stepper, rs_module_cache_open (modules, map->l_name), counts);
    }
  g_test_message ("%u simple rules, %u others", counts[RS_RULE_SIMPLE], counts[RS_RULE_COMPLEX]);
  g_assert_cmpuint (counts[RS_RULE_SIMPLE], >, 10000);
  /* Only x86-64 has expressions for its PLT and its signal frames. */
  if (!RS_HAS_LINK_REGISTER)
    g_assert_cmpuint (counts[RS_RULE_COMPLEX], >, 10);
  g_assert_cmpuint (counts[RS_RULE_BROKEN], ==, 0);
}

/* ---- Whole walks against the calls that were seen, at every instruction of a running program ---- */

typedef struct
{
  RsLocation return_address;
  guint64 stack_pointer;
} Caller;

typedef struct
{
  GPid pid;
  RsAddressSpace *space;
  RsUnwinder *unwinder;
  RsRegisters registers;
  Caller callers[MAX_DEPTH]; /* Outermost first. */
  guint n_callers;
  guint n_waits;
  guint n_whole_waits;
} Stepped;

static gsize
read_process (guint64 address, void *buffer, gsize length, gpointer user_data)
{
  const Stepped *stepped = user_data;
  gssize got = process_vm_readv (stepped->pid, &(struct iovec){ buffer, length }, 1,
                                 &(struct iovec){ (void *) address, length }, 1, 0);

  return MAX (got, 0);
}

static RsRegisters
read_registers (GPid pid)
{
  RsTracee tracee;

  g_assert_true (rs_tracee_init (&tracee, pid));
  return rs_tracee_get_registers (&tracee);
}

static Caller
make_caller (const Stepped *stepped, guint64 pc, guint64 stack_pointer)
{
  Caller caller = { .stack_pointer = stack_pointer };

  rs_address_space_locate (stepped->space, pc, 0, &caller.return_address);
  return caller;
}

/* The callers at the start can only come from a walk. Those that are returned to prove it right. */
static void
find_first_callers (Stepped *stepped)
{
  RsUnwindInput input = { stepped->space, .registers = read_registers (stepped->pid), .read = read_process,
                          .user_data = stepped };
  const RsWalk *walk = rs_unwinder_walk (stepped->unwinder, &input);

  stepped->registers = input.registers;
  for (const RsWalkFrame *frame = walk->frames + walk->n_frames - 1; frame > walk->frames; frame--)
    stepped->callers[stepped->n_callers++] =
        (Caller){ { frame->location.module, frame->location.address + 1 }, frame->stack_pointer };
}

static void
follow_step (Stepped *stepped, gboolean enters_handler)
{
  RsRegisters now = read_registers (stepped->pid);
  guint64 old_pc = stepped->registers.value[RS_REGISTER_PC],
          old_sp = stepped->registers.value[RS_REGISTER_SP];
  guint64 pc = now.value[RS_REGISTER_PC], sp = now.value[RS_REGISTER_SP], link = now.value[RS_REGISTER_RA];
  Caller here = make_caller (stepped, pc, sp);

  if (!RS_HAS_LINK_REGISTER)
    read_process (sp, &link, sizeof link, stepped);
  g_assert_cmpuint (stepped->n_callers + 2, <, MAX_DEPTH);
  if (enters_handler)
    stepped->callers[stepped->n_callers++] = make_caller (stepped, old_pc, old_sp);
  if (enters_handler
      || (sp + RS_CALL_PUSH_SIZE == old_sp && link != pc && link - old_pc - 1 < RS_ISA_MAX_CALL_SIZE))
    stepped->callers[stepped->n_callers++] = make_caller (stepped, link, sp + RS_CALL_PUSH_SIZE);
  else if (memcmp (&here, &stepped->callers[stepped->n_callers - 1], sizeof here) == 0)
    stepped->n_callers--;
  stepped->registers = now;
}

static void
compare_walks (Stepped *stepped)
{
  RsUnwindInput input = { stepped->space, .registers = stepped->registers, .read = read_process,
                          .user_data = stepped };
  guint64 expected[MAX_DEPTH] = { input.registers.value[RS_REGISTER_SP] };
  const RsWalk *walk = rs_unwinder_walk (stepped->unwinder, &input);
  guint depth = stepped->n_callers + 1;

  for (guint i = 1; i < depth; i++)
    expected[i] = stepped->callers[depth - 1 - i].stack_pointer;
  if (walk->end != RS_WALK_ROOT || walk->n_frames != depth)
    g_error ("%u of %u frames at %s+%#lx", walk->n_frames, depth,
             rs_module_get_name (walk->frames[0].location.module), walk->frames[0].location.address);
  for (guint i = 0; i < depth; i++)
    g_assert_cmphex (walk->frames[i].stack_pointer, ==, expected[i]);

  /* As for a blocked thread. The walk may end early, but has no false frame. */
  input.registers.known = RS_REGISTER_BIT (RS_REGISTER_PC) | RS_REGISTER_BIT (RS_REGISTER_SP);
  input.registers.value[RS_REGISTER_FP] = 0;
  walk = rs_unwinder_walk (stepped->unwinder, &input);
  g_assert_cmpuint (walk->n_frames, <=, depth);
  /* With a link register, a true or an unknown caller may have only a lower bound for its stack pointer. */
  for (guint i = 1; i < walk->n_frames; i++)
    if (walk->frames[i].stack_pointer != expected[i]
        && (!RS_HAS_LINK_REGISTER
            || (walk->frames[i].location.module != NULL
                && !rs_locations_share_function (walk->frames[i].location,
                                                 stepped->callers[depth - 1 - i].return_address))))
      g_error ("Frame %u is false at %s+%#lx", i, rs_module_get_name (walk->frames[0].location.module),
               walk->frames[0].location.address);
  if (rs_isa_is_syscall (rs_elf_get_loaded (rs_module_get_elf (walk->frames[0].location.module),
                                            walk->frames[0].location.address - RS_ISA_SYSCALL_SIZE)))
    {
      stepped->n_waits++;
      stepped->n_whole_waits += walk->end == RS_WALK_ROOT;
    }
}

/* In the last two instructions of a realigned frame, GCC's CFI still reads rbp through rbp. */
static gboolean
has_wrong_cfi (Stepped *stepped)
{
  static const char end[] = "\x5d\x49\x8d\x62\xf8\xc3"; /* pop %rbp; lea -8(%r10), %rsp; ret */
  char code[2 * sizeof end] = { 0 };

  read_process (stepped->registers.value[RS_REGISTER_PC] - (sizeof end - 2), code, sizeof code, stepped);
  return memmem (code, 2 * sizeof end - 4, end, sizeof end - 1) != NULL;
}

static int
wait_for_stop (GPid pid)
{
  int status;

  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  return WIFSTOPPED (status) ? WSTOPSIG (status) : 0;
}

static void
test_stepped (gconstpointer flags)
{
  g_autofree char *script = g_strconcat ("gcc $SRC/stepped.c -o stepped -Wl,-z,lazy ", flags, NULL);
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsUnwinder) unwinder = rs_unwinder_new ();
  g_autoptr (RsAddressSpace) space = NULL;
  Stepped stepped = { .unwinder = unwinder };
  int signal_number = SIGTRAP;

  rs_fixture_run (script);
  g_assert_true (g_spawn_async (NULL, (char *[]){ (char *) rs_test_scratch_path ("stepped"), NULL }, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &stepped.pid, NULL));
  if (wait_for_stop (stepped.pid) != SIGSTOP)
    {
      g_test_skip ("ptrace is not allowed");
      return;
    }
  stepped.space = space = rs_address_space_new (modules, stepped.pid);
  rs_fixture_read_maps (space, 0);
  find_first_callers (&stepped);

  while (signal_number != SIGSTOP)
    {
      long delivered = signal_number == SIGTRAP ? 0 : signal_number;

      if (!has_wrong_cfi (&stepped))
        compare_walks (&stepped);
      ptrace (PTRACE_SINGLESTEP, stepped.pid, NULL, (void *) delivered);
      signal_number = wait_for_stop (stepped.pid);
      g_assert_cmpint (signal_number, !=, 0);
      follow_step (&stepped, delivered != 0);
    }
  kill (stepped.pid, SIGKILL);
  wait_for_stop (stepped.pid);

  /* Two cannot be proved: the realigned frame, and the dynamic one that is called through a pointer. */
  g_assert_cmpuint (stepped.n_waits, >, 10);
  g_assert_cmpuint (stepped.n_whole_waits, >=, stepped.n_waits - 2);
}

/* ---- Code without tables ---- */

#define CODE 0x1000

/* Generated code at CODE, with calls that return to 0x1100 and 0x1200. */
static gsize
read_generated_code (guint64 address, void *buffer, gsize length, gpointer has_ended)
{
#ifdef __aarch64__
  static const guint8 code[0x1000] = { [0xfe] = 0x70, [0xff] = 0x94, [0x1fe] = 0x3f, [0x1ff] = 0xd6 };
#else
  static const guint8 code[0x1000] = { [0xfb] = 0xe8, [0xff] = 0x70, [0x1fe] = 0xff, [0x1ff] = 0xd0 };
#endif
  RsSlice wanted = rs_slice_cut ((RsSlice){ code, sizeof code }, address - CODE, length);

  if (wanted.size == 0 || *(gboolean *) has_ended)
    return 0;
  memcpy (buffer, wanted.data, wanted.size);
  return wanted.size;
}

static const RsWalk *
walk_generated_code (RsUnwinder *unwinder, RsAddressSpace *space, const guint64 *stack, gsize size,
                     gboolean has_ended)
{
  static gboolean process_has_ended;
  RsStackArea area = { STACK, (const guint8 *) stack, size };
  RsUnwindInput input = { space,        has_ended ? 10 * RS_NS_PER_S : 0, .areas = &area,
                          .n_areas = 1, .read_code = read_generated_code, .code_data = &process_has_ended };

  process_has_ended = has_ended;
  rs_registers_set (&input.registers, RS_REGISTER_PC, CODE + 0x40);
  rs_registers_set (&input.registers, RS_REGISTER_SP, STACK);
  rs_registers_set (&input.registers, RS_REGISTER_FP, STACK);
  return rs_unwinder_walk (unwinder, &input);
}

static void
test_frame_pointers (void)
{
  static const struct
  {
    guint64 stack[4];
    guint n_frames;
    RsWalkEnd end;
    gboolean has_ended;
  } cases[] = {
    { { STACK + 16, 0x1100, 0, 0x1200 }, 1, RS_WALK_NO_RULE, TRUE }, /* Its code was never seen. */
    { { STACK + 16, 0x1100, 0, 0x1200 }, 3, RS_WALK_ROOT },
    { { STACK + 16, 0x1100, 0, 0x1200 }, 3, RS_WALK_ROOT, TRUE },
    { { STACK + 16, 0x1100, 0, 0x1300 }, 2, RS_WALK_NO_RULE }, /* No call returns there. */
    { { STACK + 16, 0x1100, STACK + 16, 0x1200 }, 3, RS_WALK_NO_RULE },
    { { STACK + 16, 0x1100, 0, 0x9999 }, 2, RS_WALK_UNMAPPED },
    { { STACK + 4096, 0x1100 }, 2, RS_WALK_NO_RULE },
  };
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsAddressSpace) space = rs_address_space_new (modules, getpid ());
  g_autoptr (RsUnwinder) unwinder = rs_unwinder_new ();
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsSymbolizer) symbolizer = rs_symbolizer_new (builder);

  rs_address_space_map (space, &(RsMapping){ 0x1000, 0x2000 }, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const RsWalk *walk =
          walk_generated_code (unwinder, space, cases[i].stack, sizeof cases[i].stack, cases[i].has_ended);
      g_autofree char *text =
          rs_fixture_format_stack (rs_builder_peek (builder), rs_walk_intern (walk, symbolizer));

      g_assert_cmpuint (walk->n_frames, ==, cases[i].n_frames);
      g_assert_cmpint (walk->end, ==, cases[i].end);
      g_assert_cmpint (g_str_has_prefix (text, "[incomplete stack];"), ==, walk->end != RS_WALK_ROOT);
    }
}

static void
test_call_targets (void)
{
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  RsLocation target;
  RsModule *module;

  /* The calls return to 0x1010 and 0x1014. */
  rs_fixture_run ("printf '%s\\n' .cfi_startproc " ON_EACH_PROCESSOR (
      "'.fill 11,1,0x90' 'call 1f' nop nop 'call *%rax'",
      "nop nop nop 'bl 1f' 'blr x0'") " .cfi_endproc "
                                      "1: .cfi_startproc nop ret .cfi_endproc >calls.s; "
                                      "gcc -shared -nostdlib -Wl,-Ttext=0x1000 calls.s -o calls.so");
  module = rs_module_cache_open (modules, rs_test_scratch_path ("calls.so"));
  g_assert_true (rs_location_find_call_target ((RsLocation){ module, 0x1010 }, &target));
  g_assert_cmphex (target.address, ==, 0x1014);
  g_assert_true (rs_locations_share_function (target, (RsLocation){ module, 0x1015 }));
  g_assert_false (rs_locations_share_function (target, (RsLocation){ module, 0x1013 }));
  g_assert_false (rs_location_find_call_target ((RsLocation){ module, 0x1014 }, &target));
  g_assert_false (rs_location_find_call_target ((RsLocation){ NULL, 0x1010 }, &target));
}

/* ---- Broken tables ---- */

static void
test_broken_rules (void)
{
  static const char *const programs[] = {
    "0x0b",                  /* Restores a state that was never remembered. */
    "0x3f",                  /* No such instruction. */
    "0x0f,3,0x2f,0xfd,0xff", /* An expression that jumps to itself. */
    "0x0f,3,0x31,0x30,0x1b", /* One that divides by zero. */
    "0x0f,1,0x13",           /* One that pops an empty stack. */
    "0x0f,2,0x77,0",         /* A frame of no size. */
    "0x0c,0x7f,8",           /* No such register. */
    "0x0e,0",                /* No size, by a simple rule. */
  };
  g_autoptr (GString) script = g_string_new ("cat >broken.s <<END\n");
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsAddressSpace) space = rs_address_space_new (modules, getpid ());
  g_autoptr (RsUnwinder) unwinder = rs_unwinder_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (programs); i++)
    g_string_append_printf (script, ".cfi_startproc\n.cfi_escape %s\nnop\n.cfi_endproc\n", programs[i]);
  rs_fixture_run (
      g_string_append (script, "END\ngcc -shared -nostdlib -Wl,-Ttext=0x1000 broken.s -o broken.so")->str);
  rs_address_space_map (
      space, &(RsMapping){ 0, 0x10000, .path = rs_test_scratch_path ("broken.so"), .has_bias = TRUE }, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (programs); i++)
    {
      RsUnwindInput input = { space, .registers = make_up_registers (), .after_call = TRUE,
                              .read = read_made_up };
      const RsWalk *walk;

      input.registers.value[RS_REGISTER_PC] = 0x1001 + i;
      walk = rs_unwinder_walk (unwinder, &input);
      g_assert_cmpuint (walk->n_frames, ==, 1);
      g_assert_true (walk->end == RS_WALK_BAD_RULE || walk->end == RS_WALK_NO_PROGRESS);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/unwind/rules", test_rules);
  g_test_add_data_func ("/unwind/stepped/optimised", "-O2", test_stepped);
  g_test_add_data_func ("/unwind/stepped/frame-pointers",
                        "-O2 -fno-omit-frame-pointer -fstack-clash-protection " GUARD_BRANCHES, test_stepped);
  g_test_add_data_func ("/unwind/stepped/unoptimised", "-O0 -fno-plt", test_stepped);
  g_test_add_func ("/unwind/frame-pointers", test_frame_pointers);
  g_test_add_func ("/unwind/call-targets", test_call_targets);
  g_test_add_func ("/unwind/broken-rules", test_broken_rules);
  return g_test_run ();
}

#include "collector/calls/rs-call-planner.h"
#include "collector/calls/rs-call-values.h"
#include "collector/unwind/rs-unwinder.h"
#include "fuzz.h"

#include <unistd.h>

#define BIAS 0x100000
#define STACK G_GUINT64_CONSTANT (0x7f0000000000)
#define N_STACK_WORDS 64
#define MAX_FUNCTIONS 12
#define PLACES_PER_FUNCTION 6

static void
walk_from (RsUnwinder *unwinder, RsAddressSpace *space, RsSymbolizer *symbolizer, guint64 address,
           guint64 known)
{
  guint64 stack[N_STACK_WORDS];
  RsStackArea area = { STACK, (const guint8 *) stack, sizeof stack };
  RsUnwindInput input = { space, .registers.known = known, .areas = &area, .n_areas = 1 };

  /* Frame records that lead to nearby code. */
  for (guint i = 0; i < N_STACK_WORDS; i++)
    stack[i] = i % 2 == 0 ? STACK + 8 * (i + 4) : address + i;
  for (guint i = 0; i < RS_N_REGISTERS; i++)
    input.registers.value[i] = STACK;
  input.registers.value[RS_REGISTER_PC] = address;
  rs_walk_intern (rs_unwinder_walk (unwinder, &input), symbolizer);
}

static void
exercise_module (RsModule *module, RsAddressSpace *space, RsSymbolizer *symbolizer)
{
  const RsTraceOptions options = { TRUE, .args = (char *[]){ "*", NULL } };
  g_autoptr (RsUnwinder) unwinder = rs_unwinder_new ();
  RsCallPlanner *planner = rs_call_planner_new (&options);
  RsCodeExtents functions = rs_module_list_functions (module);

  for (gsize i = 0; i < MIN (functions.length, MAX_FUNCTIONS); i++)
    for (guint place = 0; place < PLACES_PER_FUNCTION; place++)
      {
        const RsCodeExtent *function = &functions.items[i];
        guint64 address =
            BIAS + function->start + (function->end - function->start) / PLACES_PER_FUNCTION * place;

        walk_from (unwinder, space, symbolizer, address,
                   place % 2 == 0 ? RS_ALL_REGISTERS
                                  : RS_REGISTER_BIT (RS_REGISTER_PC) | RS_REGISTER_BIT (RS_REGISTER_SP));
      }
  rs_call_planner_get_sites (planner, &(RsPlannedProcess){ &module, 1, TRUE }, 0);
  rs_call_planner_free (planner);
  rs_extents_clear (&functions);
}

void
rs_fuzz_elf (const guint8 *data, gsize size)
{
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsAddressSpace) space = rs_address_space_new (modules, getpid ());
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsSymbolizer) symbolizer = rs_symbolizer_new (builder);
  RsCallField fields[RS_MAX_CALL_FIELDS];
  /* On the heap, where a sanitizer sees any read past its end. */
  RsModule *module =
      rs_module_cache_adopt (modules, rs_elf_new (g_bytes_new (data, size), "/nonexistent/fuzzed.so"));

  rs_decode_script_values (builder, (RsSlice){ data, size }, fields);
  if (module == NULL)
    return;
  rs_address_space_map (
      space,
      &(RsMapping){ BIAS, 2 * BIAS, .path = rs_module_get_path (module), .has_bias = TRUE, .bias = BIAS }, 0);
  exercise_module (module, space, symbolizer);
}

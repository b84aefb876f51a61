#include "collector/unwind/rs-libunwind-step.h"

#include <libunwind.h>

/* libunwind finds an FDE by searching the process's .eh_frame_hdr. We have the FDE already, so we show it a
 * search table of one row, at an address that no process has. */
#define TABLE_ADDRESS G_GUINT64_CONSTANT (0x8000000000000000)
/* A DWARF expression can loop. */
#define MAX_READS 100000
/* After any other error, libunwind guesses at the caller on some processors. */
#define FAILED (-UNW_ESTOPUNWIND)

/* Exported for libunwind's own ptrace and core dump libraries, and in no header. */
int UNW_OBJ (dwarf_search_unwind_table) (unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                                         unw_proc_info_t *info, int need_unwind_info, void *data);

struct RsLibunwindStepper
{
  unw_addr_space_t space;
};

typedef struct
{
  RsStackMemory *memory;
  const RsElf *elf;
  guint64 bias;
  RsFde fde;
  RsRegisters registers;
  guint n_reads;
  RsWalkEnd failure;
  gboolean has_guessed;
} Step;

static int
find_proc_info (unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info,
                void *data)
{
  Step *step = data;
  unw_dyn_info_t table = {
    .start_ip = step->bias + step->fde.start,
    .end_ip = step->bias + step->fde.end,
    .format = UNW_INFO_FORMAT_REMOTE_TABLE,
    .u.rti = { .segbase = step->bias + step->fde.start, .table_data = TABLE_ADDRESS, .table_len = 1 },
  };

  if (ip < table.start_ip || ip >= table.end_ip
      || UNW_OBJ (dwarf_search_unwind_table) (space, ip, &table, info, need_unwind_info, data) != 0)
    return FAILED;
  return 0;
}

static void
put_unwind_info (unw_addr_space_t space, unw_proc_info_t *info, void *data)
{
}

static int
get_dyn_info_list_addr (unw_addr_space_t space, unw_word_t *address, void *data)
{
  return -UNW_ENOINFO;
}

static int
access_mem (unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *data)
{
  Step *step = data;
  RsSlice loaded = rs_slice_cut (rs_elf_get_loaded (step->elf, address - step->bias), 0, sizeof *value);

  *value = 0;
  if (write || ++step->n_reads > MAX_READS)
    return FAILED;
  if (address == TABLE_ADDRESS)
    *value = (step->fde.address - step->fde.start) << 32;
  else if (loaded.size > 0)
    memcpy (value, loaded.data, loaded.size);
  else if (!rs_stack_memory_read (step->memory, address, value))
    {
      step->failure = RS_WALK_NO_MEMORY;
      return FAILED;
    }
  return 0;
}

static int
access_reg (unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write, void *data)
{
  Step *step = data;

  if (write || number < 0 || number >= RS_N_REGISTERS)
    return -UNW_EBADREG;
  if (!rs_registers_has (&step->registers, number))
    {
      step->failure = RS_WALK_UNKNOWN_REGISTER;
      return FAILED;
    }
  *value = step->registers.value[number];
  return 0;
}

static int
access_fpreg (unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write, void *data)
{
  return -UNW_EBADREG;
}

/* Asked for only when libunwind has given up on the CFI by itself. */
static int
get_proc_name (unw_addr_space_t space, unw_word_t ip, char *name, size_t size, unw_word_t *offset, void *data)
{
  ((Step *) data)->has_guessed = TRUE;
  return FAILED;
}

RsLibunwindStepper *
rs_libunwind_stepper_new (void)
{
  static unw_accessors_t accessors = {
    .find_proc_info = find_proc_info,
    .put_unwind_info = put_unwind_info,
    .get_dyn_info_list_addr = get_dyn_info_list_addr,
    .access_mem = access_mem,
    .access_reg = access_reg,
    .access_fpreg = access_fpreg,
    .get_proc_name = get_proc_name,
  };
  RsLibunwindStepper *self = g_new (RsLibunwindStepper, 1);

  self->space = unw_create_addr_space (&accessors, 0);
  /* Its cache goes by address alone, and we serve many processes. */
  unw_set_caching_policy (self->space, UNW_CACHE_NONE);
  return self;
}

void
rs_libunwind_stepper_free (RsLibunwindStepper *self)
{
  unw_destroy_addr_space (self->space);
  g_free (self);
}

gboolean
rs_libunwind_stepper_step (RsLibunwindStepper *self, RsStackMemory *memory, RsLocation location, guint64 pc,
                           RsRegisters *registers, RsWalkEnd *out_end)
{
  Step step = { memory, rs_module_get_elf (location.module), pc - location.address, .registers = *registers,
                .failure = RS_WALK_BAD_RULE };
  unw_cursor_t cursor;

  step.registers.value[RS_REGISTER_PC] = pc;
  if (!rs_module_find_fde (location.module, location.address, &step.fde) || step.fde.address == 0
      || unw_init_remote (&cursor, self->space, &step) != 0 || unw_step (&cursor) < 0 || step.has_guessed)
    {
      *out_end = step.failure;
      return FALSE;
    }

  registers->known = 0;
  for (RsRegister which = 0; which < RS_N_REGISTERS; which++)
    {
      unw_word_t value;

      /* On ARM64 a step leaves the register of that number as it was. */
      if (unw_get_reg (&cursor, which == RS_REGISTER_PC ? UNW_REG_IP : which, &value) == 0)
        rs_registers_set (registers, which, value);
    }
  *out_end = step.failure;
  return rs_registers_has (registers, RS_REGISTER_PC) && rs_registers_has (registers, RS_REGISTER_SP);
}

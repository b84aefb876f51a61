#include "code/rs-machine-code.h"

const char *const rs_machine_names[] = { "x86_64", "arm64", NULL };

static void
split_arm64 (RsSlice code, guint64 address, GArray *operations)
{
  for (gsize offset = 0; offset < code.size; offset += 4)
    {
      RsOperation operation = rs_arm64_decode (rs_slice_cut (code, offset, 4), address + offset,
                                               offset > 0 ? rs_slice_get_field (code, offset - 4, 4) : 0);

      g_array_append_val (operations, operation);
    }
}

/* Tables and padding may lie where nothing falls through to. There, what would cover the target of an earlier
 * jump is data, which brings the rest back into step. */
static void
split_x86_64 (RsSlice code, guint64 address, GArray *operations)
{
  g_autofree guint8 *is_target = g_new0 (guint8, code.size);
  gboolean is_reached = TRUE;

  for (gsize offset = 0; offset < code.size;)
    {
      RsOperation operation = rs_x86_64_decode (rs_slice_cut (code, offset, G_MAXUINT64), address + offset);
      const guint8 *covered = memchr (is_target + offset + 1, TRUE, operation.size - 1);

      is_reached |= is_target[offset];
      if (!is_reached && covered != NULL)
        operation =
            (RsOperation){ operation.address, .size = covered - (is_target + offset), .flow = RS_FLOW_DATA };
      if (operation.target != 0 && operation.target - address < code.size)
        is_target[operation.target - address] = TRUE;
      is_reached &= operation.flow < RS_FLOW_JUMP;
      g_array_append_val (operations, operation);
      offset += operation.size;
    }
}

GArray *
rs_machine_code_split (RsMachine machine, RsSlice code, guint64 address)
{
  GArray *operations = g_array_sized_new (FALSE, FALSE, sizeof (RsOperation), code.size / 4);

  (machine == RS_MACHINE_ARM64 ? split_arm64 : split_x86_64) (code, address, operations);
  return operations;
}

/* Exports the tables that a JVM of an unknown version would, and runs generated code. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

typedef struct
{
  const char *owner, *name, *type;
  int32_t is_static;
  uint64_t offset;
  const void *address;
} Field;

static const uint64_t version = 99;
static const Field fields[] = { { "Abstract_VM_Version", "_vm_major_version", "int", 1, 0, &version },
                                { NULL } };

const Field *gHotSpotVMStructs = fields;
uint64_t gHotSpotVMStructEntryArrayStride = sizeof (Field);
uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof (Field, owner);
uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof (Field, name);
uint64_t gHotSpotVMStructEntryTypeStringOffset = offsetof (Field, type);
uint64_t gHotSpotVMStructEntryIsStaticOffset = offsetof (Field, is_static);
uint64_t gHotSpotVMStructEntryOffsetOffset = offsetof (Field, offset);
uint64_t gHotSpotVMStructEntryAddressOffset = offsetof (Field, address);

int
main (void)
{
  /* Counts its argument down to 0, and returns. */
#ifdef __aarch64__
  static const uint32_t count_down[] = { 0x71000400, 0x54ffffe1, 0xd65f03c0 };
#else
  static const uint8_t count_down[] = { 0xff, 0xcf, 0x75, 0xfc, 0xc3 };
#endif
  void *code =
      mmap (NULL, sizeof count_down, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (code == MAP_FAILED)
    return 1;
  memcpy (code, count_down, sizeof count_down);
  __builtin___clear_cache (code, (char *) code + sizeof count_down);
  while (clock () < CLOCKS_PER_SEC / 4)
    ((void (*) (int)) code) (1000000);
  return 0;
}

/* Writable memory for generated code, which a jump from patched code must be able to reach. */
#pragma once

#include "recorder/protocol/rs-arch.h"

#include <sys/mman.h>

#define RS_NEAR_SEARCH_STEP (1 << 20)

/* The addresses that the memory must be near. */
typedef struct
{
  uintptr_t start, end;
  size_t reach;
} RsNeighbours;

static inline uint8_t *
rs_map_near_at (RsNeighbours near, uintptr_t hint, size_t size)
{
  long address = rs_syscall (SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | (hint != 0 ? MAP_FIXED_NOREPLACE : 0), -1);

  if (address < 0)
    return NULL;
  if (((uintptr_t) address < near.start ? near.end - address : address + size - near.start) < near.reach)
    return (uint8_t *) address;
  rs_syscall (SYS_munmap, address, size);
  return NULL;
}

/* The start and @size are whole pages. Just above a program is where its heap grows, so that is the last
 * resort. */
static inline uint8_t *
rs_map_near (RsNeighbours near, size_t size)
{
  uint8_t *memory = rs_map_near_at (near, 0, size);

  for (size_t gap = size; memory == NULL && gap + RS_NEAR_SEARCH_STEP < near.start && gap < near.reach;
       gap += RS_NEAR_SEARCH_STEP)
    memory = rs_map_near_at (near, near.start - gap, size);
  for (size_t gap = near.reach + 1 - RS_NEAR_SEARCH_STEP; memory == NULL && gap > size;
       gap -= RS_NEAR_SEARCH_STEP)
    memory = rs_map_near_at (near, near.start + gap - size, size);
  return memory;
}

/* Memory for the library, and reading the program's. All of it is safe in a signal handler, and keeps
 * the vector registers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The program has called mlockall with MCL_FUTURE. */
extern bool rs_memory_is_locked_in_future;

/* Zeroed private memory that is not locked, or NULL. */
void *rs_map_memory (size_t size);
/* Makes @memory, which starts as NULL and may move, hold at least @needed bytes. */
bool rs_grow_memory (uint8_t **memory, size_t *capacity, size_t needed, size_t first_capacity);

/* How many of these bytes can be read, from the first on. */
size_t rs_measure_readable (uintptr_t address, size_t size);
/* These copy as far as the memory can be read, and return how much that was. The first is for memory that no
 * other thread unmaps meanwhile, and needs only rt_sigprocmask. The second has the kernel copy, if it may. */
size_t rs_read_own_stack (void *to, uintptr_t address, size_t size);
size_t rs_read_own_memory (void *to, uintptr_t address, size_t size);

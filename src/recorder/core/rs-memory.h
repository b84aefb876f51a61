/* Memory for the library, and reading the program's. All of it is safe in a signal handler, and keeps
 * the vector registers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed private memory, or NULL. */
void *rs_map_memory (size_t size);
/* Makes @memory, which starts as NULL and may move, hold at least @needed bytes. */
bool rs_grow_memory (uint8_t **memory, size_t *capacity, size_t needed, size_t first_capacity);

/* How many of these bytes can be read, from the first on. */
size_t rs_measure_readable (uintptr_t address, size_t size);
/* Copies as far as the memory can be read, and returns how much that was. */
size_t rs_read_own_memory (void *to, uintptr_t address, size_t size);

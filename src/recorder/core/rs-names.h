/* The process's names: numbered once, kept for good, and told to every session that it joins. */
#pragma once

#include "recorder/protocol/rs-events.h"

/* The number of that name, or 0 if it cannot be stored. */
uint32_t rs_names_define (RsNameKind kind, uint32_t argument, const char *const *texts, size_t n_texts);

/* Writes those that the names ring lacks. */
void rs_names_publish (void);

/* The lock is held across fork, so that the child finds the table whole. */
void rs_names_before_fork (void);
void rs_names_after_fork (bool in_child);

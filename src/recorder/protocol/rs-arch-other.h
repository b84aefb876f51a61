/* For a processor that has no recorder: as much of rs-arch.h as the commands need to read their options, and
 * to record on another machine. */
#pragma once

#include <unistd.h>

enum
{
  RS_SAMPLE_N_REGISTERS = 1,
  RS_MAX_MOVED_SIZE = 16,
};

/* As many as any recorder takes. */
enum
{
  RS_ARGUMENT_IN_INTEGER = 0,
  RS_ARGUMENT_IN_FLOAT = 8,
  RS_ARGUMENT_IN_STACK = 16,
};

#define rs_syscall6 syscall

/* Only so that rs-glibc.h compiles. */
enum
{
  RS_PTHREAD_TID_OFFSET,
  RS_PTHREAD_ALIGNMENT,
  RS_PTHREAD_FIRST_LINK_OFFSET,
  RS_PTHREAD_SECOND_LINK_OFFSET,
  RS_PTHREAD_LINKED_OFFSET,
  RS_JMP_BUF_STACK_POINTER,
};

uintptr_t rs_demangle_pointer (uint64_t mangled);

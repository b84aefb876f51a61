#pragma once

/* syscall (SYS_futex, ...) */
long rs_futex_call (long address, long operation, long c, long d, long e, long f);

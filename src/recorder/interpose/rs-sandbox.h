#pragma once

/* Before the program's prctl, ptrace or seccomp call with these first arguments. */
void rs_sandbox_before_prctl (int option, long a, long b);
void rs_sandbox_before_ptrace (long request);
void rs_sandbox_before_seccomp (unsigned operation, unsigned flags, const void *argument);

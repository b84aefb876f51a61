#pragma once

/* Puts back the limit on address space that the program asked for. */
void rs_limits_before_exec (void);

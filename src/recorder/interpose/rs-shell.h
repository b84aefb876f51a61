#pragma once

/* Frees the locks of system and popen, which a thread that the child lacks may have held. */
void rs_shell_after_fork (void);

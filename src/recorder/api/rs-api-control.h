#pragma once

/* Frees the locks of the control functions, which a thread that the child lacks may have held. */
void rs_control_after_fork (void);

/* Keeps the process's ring up to date with the modules that the loader has mapped. */
#pragma once

/* Takes the loader's lock. */
void rs_modules_update (void);
/* The same, unless taking that lock could hang. */
void rs_modules_update_if_safe (void);
/* In a forked child: lists again what the parent had listed, without a lock. */
void rs_modules_list_inherited (void);

/* Maglev makes no table of positions. But its code ends in exits to the interpreter, one for each check and
 * each call, and Node.js has V8 note where in the script each exit is. */
#pragma once

#include "collector/runtimes/v8/rs-v8-code.h"

G_BEGIN_DECLS

/* The RsV8Positions of @code. Instructions count for the next check or call. */
GArray *rs_v8_read_maglev_positions (const RsV8Heap *heap, const RsV8Code *code);

G_END_DECLS

/* Recognises a module's code after the program has copied it to anonymous memory at the same address, as
 * Node.js, MySQL and others do to get huge pages. */
#pragma once

#include <sys/types.h>

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

/* Whether the code from @start to @end in the process is that of @elf, loaded with @bias. */
gboolean rs_is_moved_text (pid_t pid, guint64 start, guint64 end, const RsElf *elf, guint64 bias);

G_END_DECLS

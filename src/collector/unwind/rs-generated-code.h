/* Reads a JIT's code from the process, since it has neither a file nor CFI, and caches what that shows. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsGeneratedCode RsGeneratedCode;

RsGeneratedCode *rs_generated_code_new (void);
void rs_generated_code_free (RsGeneratedCode *self);

/* Whether @return_address, which is in generated code, is one that a frame can hold: it follows a call. FALSE
 * if the code cannot be read. */
gboolean rs_generated_code_is_return_address (RsGeneratedCode *self, const RsUnwindInput *input,
                                              guint64 return_address);

G_END_DECLS

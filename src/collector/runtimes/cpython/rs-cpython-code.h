/* Decodes copies of CPython's code objects and strings. The bytes are untrusted. */
#pragma once

#include "collector/runtimes/core/rs-chain-reader.h"
#include "collector/runtimes/cpython/rs-cpython-layout.h"

G_BEGIN_DECLS

/* Sets @text to the UTF-8 of a str. FALSE unless @object is a whole one. */
gboolean rs_cpython_decode_string (const RsCpythonLayout *layout, RsSlice object, GString *text);

guint32 rs_cpython_get_first_line (const RsCpythonLayout *layout, const RsCopiedCode *code);
/* The line that @frame is at in @code, or 0. */
guint32 rs_cpython_find_line (const RsCpythonLayout *layout, const RsCopiedCode *code,
                              const RsChainFrame *frame);

G_END_DECLS

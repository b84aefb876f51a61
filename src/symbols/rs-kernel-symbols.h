/* The running kernel's function names, from text in the form of /proc/kallsyms. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RsKernelSymbols RsKernelSymbols;

/* It is empty if the file cannot be read or hides its addresses. */
RsKernelSymbols *rs_kernel_symbols_new (const char *path);
void rs_kernel_symbols_free (RsKernelSymbols *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsKernelSymbols, rs_kernel_symbols_free)

const char *rs_kernel_symbols_find (const RsKernelSymbols *self, guint64 address);

G_END_DECLS

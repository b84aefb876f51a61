/* Puts single instructions into words, in Intel's syntax for x86-64. One thread at a time. */
#pragma once

#include "code/rs-machine-code.h"

G_BEGIN_DECLS

typedef struct RsDisassembler RsDisassembler;

RsDisassembler *rs_disassembler_new (RsMachine machine, GError **error);
void rs_disassembler_free (RsDisassembler *self);

/* Appends the text of @operation, whose bytes are at @bytes. One that Capstone does not know, or takes to be
 * of another size, is given as numbers. */
void rs_disassembler_append (RsDisassembler *self, const RsOperation *operation, const guint8 *bytes,
                             GString *out);

G_END_DECLS

/* The names of system calls. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

RsStringIndex rs_syscall_intern_name (RsBuilder *builder, guint number);

G_END_DECLS

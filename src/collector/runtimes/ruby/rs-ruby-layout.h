/* Where a build of Ruby keeps what is read. Ruby publishes no table of that, so the offsets come from the
 * headers of each version, and from the code of its smallest exported functions. */
#pragma once

#include "collector/runtimes/core/rs-function-parts.h"
#include "recorder/protocol/rs-ruby-copy.h"

G_BEGIN_DECLS

#define RS_RUBY_OLDEST_VERSION "3.0"
#define RS_RUBY_NEWEST_VERSION "4.0"

typedef struct
{
  RsRubyRecipe recipe;

  guint32 thread_name;
  guint32 native_id; /* 0 if there is none. */
} RsRubyLayout;

/* FALSE for a version that is not known. */
gboolean rs_ruby_layout_init (RsRubyLayout *self, RsModule *module);
/* The code of vm_exec (), which runs a group of frames in any tier. */
RsFunctionParts rs_ruby_find_loop (RsModule *module);

G_END_DECLS

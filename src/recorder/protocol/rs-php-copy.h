/* Copies the frames of PHP. The names in the comments are those in its zend_compile.h. */
#pragma once

#include "recorder/protocol/rs-site-copy.h"

/* Like rs_chain_copy (). */
size_t rs_php_copy (const RsPhpRecipe *recipe, RsChainThread *thread, void *to);

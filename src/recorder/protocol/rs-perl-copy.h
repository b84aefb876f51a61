/* Copies the frames of Perl. The names in the comments are those in its cop.h and sv.h. */
#pragma once

#include "recorder/protocol/rs-site-copy.h"

/* Like rs_chain_copy (). Unless the copy is cut, its outermost frame is the main program, whether or not this
 * thread runs that. */
size_t rs_perl_copy (const RsPerlRecipe *recipe, RsChainThread *thread, void *to);

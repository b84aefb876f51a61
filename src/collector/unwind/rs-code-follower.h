/* Works out the rule for code that has no CFI, such as musl's, by following its instructions: on to a return,
 * or else, in a function that never returns, from its entry. It must not outlive the modules that it saw. */
#pragma once

#include "collector/unwind/rs-unwind-rule.h"

G_BEGIN_DECLS

typedef struct RsCodeFollower RsCodeFollower;

RsCodeFollower *rs_code_follower_new (void);
void rs_code_follower_free (RsCodeFollower *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCodeFollower, rs_code_follower_free)

/* @next is in a module: the instruction that was interrupted, or a return address. The rule is
 * RS_RULE_SIMPLE, RS_RULE_ROOT or RS_RULE_MISSING. */
RsUnwindRule rs_code_follower_find_rule (RsCodeFollower *self, RsLocation next, gboolean after_call);

G_END_DECLS

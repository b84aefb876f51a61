/* How a wait looks and is described, the same in every view. */
#pragma once

#include "app/document/rs-view.h"
#include "app/widgets/rs-tip.h"

G_BEGIN_DECLS

/* The state that the thread's samples have during @wait. */
RsShownState rs_wait_get_state (const RsProfile *profile, RsWaitRef wait);
/* "Waiting for a lock", or for a wake, "worker until it woke main". */
char *rs_wait_selection_dup_title (const RsProfile *profile, const RsSelection *selection);

/* Its kind, its object and its waker. */
void rs_wait_list_causes (const RsProfile *profile, RsWaitRef wait, RsFactFunc add, gpointer target);
/* Its times and its thread, and then the above. */
void rs_wait_list_facts (const RsProfile *profile, RsWaitRef wait, RsFactFunc add, gpointer target);
void rs_wait_fill_tip (const RsProfile *profile, RsWaitRef wait, RsTip *tip);

G_END_DECLS

/* Following a chain of wake-ups: from a wait to what its waker did, from there to the waker's own last wait,
 * and back the same way. */
#pragma once

#include "app/document/rs-document.h"
#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

/* The wait that @marker stands for, or RS_NO_WAIT_REF. */
RsWaitRef rs_marker_find_wait (const RsProfile *profile, RsMarkerRef marker);
/* From the waker's own last wait, or its start, until it ended @wait. */
RsRange rs_wake_get_range (const RsProfile *profile, RsWaitRef wait);

/* That of a selected wait, wake or marker, or RS_NO_WAIT_REF. */
RsWaitRef rs_document_get_wait (RsDocument *document);
/* Returns FALSE at the end of the chain. With no wait selected, it selects the last one in the range. */
gboolean rs_document_step_to_waker (RsDocument *document);
/* Returns FALSE unless the selection was reached by the above. */
gboolean rs_document_step_to_waiter (RsDocument *document);

G_END_DECLS

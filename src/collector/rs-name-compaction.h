/* Keeps the names of a flight recording from growing for ever.
 *
 * Texts and stacks are only ever added to a builder. So now and then its names go into the flight buffer,
 * behind the events that use them, to be forgotten with those. The builder starts again with only the names
 * that the collector still holds an index of: whatever keeps one between rounds has a "copy_names" function,
 * called from here. Categories, subcategories and schemas keep their numbers. */
#pragma once

#include "collector/rs-collector.h"

G_BEGIN_DECLS

/* Call it between rounds, right after a flush. @compacted_bytes is 0 at first, and is kept for the next call.
 */
void rs_collector_compact_names_if_due (RsCollector *self, gsize *compacted_bytes);

G_END_DECLS

/* What the formats that hold less than a Gecko profile leave out. */
#pragma once

#include "formats/rs-save.h"

G_BEGIN_DECLS

void rs_folded_list_losses (const RsProfile *profile, GStrvBuilder *losses);
void rs_svg_list_losses (const RsProfile *profile, GStrvBuilder *losses);
void rs_pprof_list_losses (const RsProfile *profile, GStrvBuilder *losses);
void rs_chrome_list_losses (const RsProfile *profile, GStrvBuilder *losses);

G_END_DECLS

/* What a window shows first: a command to record, and the profiles that can be opened again. */
#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

#define RS_TYPE_START_PAGE (rs_start_page_get_type ())
G_DECLARE_FINAL_TYPE (RsStartPage, rs_start_page, RS, START_PAGE, AdwBin)

/* Shows @problem below the command; NULL removes it. */
void rs_start_page_show_problem (RsStartPage *self, const char *problem);

G_END_DECLS

/* The viewer's application. Each start is a process of its own, so that a recorded program gets the folder,
 * environment and terminal of whoever asked for it. */
#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

#define RS_TYPE_APPLICATION (rs_application_get_type ())
G_DECLARE_FINAL_TYPE (RsApplication, rs_application, RS, APPLICATION, AdwApplication)

RsApplication *rs_application_new (void);

G_END_DECLS

/* Included first in every file of the library. It asks for the first versions of the functions that
 * glibc 2.34 moved, so that a library built on a new system (a Flatpak's runtime) loads on a host with
 * glibc 2.17. */
#pragma once

#ifndef __ASSEMBLER__
#define RS_PIN(name, version) __asm__(".symver " #name "," #name "@GLIBC_" version)

RS_PIN (__pthread_register_cancel, "2.3.3");
RS_PIN (__pthread_unregister_cancel, "2.3.3");
RS_PIN (__pthread_unwind_next, "2.3.3");
RS_PIN (dladdr, "2.2.5");
RS_PIN (dlerror, "2.2.5");
RS_PIN (dlopen, "2.2.5");
RS_PIN (dlsym, "2.2.5");
RS_PIN (dlvsym, "2.2.5");
RS_PIN (pthread_attr_getstacksize, "2.2.5");
RS_PIN (pthread_getspecific, "2.2.5");
RS_PIN (pthread_key_create, "2.2.5");
RS_PIN (pthread_once, "2.2.5");
RS_PIN (pthread_setspecific, "2.2.5");
RS_PIN (pthread_sigmask, "2.2.5");
#endif

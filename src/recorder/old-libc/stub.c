/* Only linked against, never loaded. The version scripts say which library had which of these. */
#define STUB(name) __asm__(".globl " #name "; .type " #name ", @function; " #name ": ret");

/* clang-format off */
STUB (__pthread_register_cancel) STUB (__pthread_unregister_cancel) STUB (__pthread_unwind_next)
STUB (dladdr) STUB (dlerror) STUB (dlopen) STUB (dlsym) STUB (dlvsym)
STUB (pthread_attr_getstacksize) STUB (pthread_getspecific) STUB (pthread_key_create) STUB (pthread_once)
STUB (pthread_setspecific)
    /* clang-format on */

/* Exports what a Ruby, a PHP or a Perl of an unknown version would. */
#if defined(FUTURE_RUBY)
const char ruby_version[] = "9.9.0";
#define ENTRY_POINT ruby_init
#elif defined(FUTURE_PHP)
const char version_header[] = "X-Powered-By: PHP/8.99.0";
#define ENTRY_POINT php_module_startup
#else
const char PL_revision = 5, PL_version = 98;
#define ENTRY_POINT perl_run
#endif

void ENTRY_POINT (void);

void
ENTRY_POINT (void)
{
}

int
main (void)
{
  return 0;
}

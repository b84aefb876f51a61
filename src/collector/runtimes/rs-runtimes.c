#include "collector/runtimes/rs-runtimes.h"

#include "collector/runtimes/cpython/rs-cpython.h"
#include "collector/runtimes/hotspot/rs-hotspot.h"
#include "collector/runtimes/perl/rs-perl.h"
#include "collector/runtimes/php/rs-php.h"
#include "collector/runtimes/ruby/rs-ruby.h"
#include "collector/runtimes/v8/rs-v8.h"

static const RsRuntimeClass *const classes[] = { &rs_cpython_class, &rs_hotspot_class, &rs_v8_class,
                                                 &rs_ruby_class,    &rs_php_class,     &rs_perl_class };

RsRuntime *
rs_runtime_recognize (RsModule *module, guint64 bias, RsBuilder *builder)
{
  RsRuntime *self = NULL;

  for (guint i = 0; self == NULL && i < G_N_ELEMENTS (classes); i++)
    self = classes[i]->recognize (module, bias, builder);
  return self;
}

/* Shortened names keep their function and balance their brackets. Further arguments name more ELF files whose
 * symbols to try. */
#include <dlfcn.h>
#include <link.h>

#include "model/profile/rs-short-names.h"
#include "rs-fixture.h"
#include "symbols/rs-demangle.h"

static void
test_forms (void)
{
  static const char *const cases[][2] = {
    { "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
      "<alloc::vec::Vec as core::ops::drop::Drop>::drop | <Vec as Drop>::drop | drop" },
    { "<std::sync::Mutex<u8>>::lock", "<std::sync::Mutex>::lock | Mutex::lock | lock" },
    { "std::rt::start::<fn() -> u8>::{closure#0}",
      "std::rt::start::{closure#0} | rt::start::{closure#0} | start::{closure#0}" },
    { "core::ops::impls::<impl core::FnOnce<A> for &F>::call_once",
      "core::ops::impls::<impl core::FnOnce for &F>::call_once | <impl FnOnce for &F>::call_once | "
      "call_once" },
    { "a::b::run::{{closure}}::{{closure}}",
      "b::run::{{closure}}::{{closure}} | run::{{closure}}::{{closure}}" },
    { "a::T::run(int) const::{lambda(a::T)#1}::operator()",
      "a::T::run::{lambda#1}::operator() | T::run::{lambda#1}::operator() | run::{lambda#1}::operator()" },
    { "std::operator<< <std::traits<char> >", "std::operator<< | operator<<" },
    { "a::operator<<int>", "a::operator< | operator<" },
    { "a::P<&a::operator> >::operator->", "a::P::operator-> | P::operator-> | operator->" },
    { "a::unary_operator<int>::run", "a::unary_operator::run | unary_operator::run | run" },
    { "a::If<(1)<(2), ((3)>(4))>::run[abi:cxx11]", "a::If::run | If::run | run" },
    { "a::T::operator std::vector<int>",
      "a::T::operator std::vector | T::operator std::vector | operator std::vector" },
    { "slices.Sort[go.shape.[]string].func1", "slices.Sort.func1 | Sort.func1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GStrv) forms = rs_list_short_names (NULL, cases[i][0]);
      g_autofree char *joined = g_strjoinv (" | ", forms + 1);

      g_assert_cmpstr (joined, ==, cases[i][1]);
    }
}

static void
test_written (void)
{
  static const char *const cases[][2] = {
    { "__memset_avx512_unaligned_erms", "memset" },
    { "__strlen_asimd", "strlen" },
    { "__strcasecmp_l_ssse3", "strcasecmp_l" },
    { "std::__cxx11::list<std::__1::string>::sort", "std::list<std::string>::sort" },
    { "__libc_start_main", "__libc_start_main" },
    { "blend_avx2", "blend_avx2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *written = rs_dup_written_name (cases[i][0]);

      g_assert_cmpstr (written, ==, cases[i][1]);
    }
}

static void
test_elision (void)
{
  static const char *const cases[][2] = {
    { "a::long_function_name", "long_functi…" },
    { "a::start::{{closure}}", "start::…" },
    { "[incomplete stack]", "[incomplet…]" },
    { "größenänderungen", "größenänder…" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *fitted = rs_fit_name (cases[i][0], 12);

      g_assert_cmpstr (fitted, ==, cases[i][1]);
    }
}

/* ---- Real programs ---- */

static gboolean
is_balanced (const char *name)
{
  static GRegex *operators;
  g_autoptr (GString) closers = g_string_new (NULL);
  g_autofree char *bare = NULL;

  if (operators == NULL)
    operators = g_regex_new ("\\boperator(<=>|<<|>>|<|>)|->", 0, 0, NULL);
  bare = g_regex_replace_literal (operators, name, -1, 0, "", 0, NULL);
  for (const char *at = bare; *at != '\0'; at++)
    if (strchr ("([{<", *at) != NULL)
      g_string_append_c (closers, (char) (*at + (*at == '(' ? 1 : 2)));
    else if (strchr (")]}>", *at) != NULL)
      {
        if (closers->len == 0 || closers->str[closers->len - 1] != *at)
          return FALSE;
        g_string_truncate (closers, closers->len - 1);
      }
  return closers->len == 0;
}

/* The last identifier outside all brackets, before any qualifiers; or NULL. */
static char *
find_function (const char *name)
{
  const char *end = NULL, *qualifier = g_strrstr (name, ") const");
  int depth = 0;

  for (const char *at = qualifier != NULL && strpbrk (qualifier + 1, ":>)") == NULL ? qualifier + 1
                                                                                    : name + strlen (name);
       ; at--)
    {
      gboolean in_word = at > name && depth == 0 && (g_ascii_isalnum (at[-1]) || at[-1] == '_');

      if (end != NULL && !in_word)
        return g_strndup (at, end - at);
      if (at == name)
        return NULL;
      if (in_word && end == NULL)
        end = at;
      if (at[-1] != '>' || at - name < 2 || at[-2] != '-')
        depth += (strchr (")]}>", at[-1]) != NULL) - (strchr ("([{<", at[-1]) != NULL);
    }
}

static void
reject (const char *name, const char *form)
{
  g_test_message ("%s became %s", name, form);
  g_test_fail ();
}

static void
check_name (const char *name)
{
  g_auto (GStrv) forms = rs_list_short_names (NULL, name);
  g_autofree char *function = strstr (name, "operator") == NULL ? find_function (name) : NULL;
  guint room = g_str_hash (name) % 40;
  g_autofree char *fitted = rs_fit_name (name, room);
  const char *shortest = forms[g_strv_length (forms) - 1];

  for (GStrv form = forms; *form != NULL; form++)
    if (!is_balanced (*form) || (function != NULL && strstr (*form, function) == NULL))
      reject (name, *form);
  /* Only a lambda's body has the function around it in front. */
  if (function != NULL && strpbrk (name, "{$~") == NULL && strstr (name, "::") != NULL
      && !g_str_has_prefix (shortest, function))
    reject (name, shortest);
  if (!is_balanced (fitted) || g_utf8_strlen (fitted, -1) > room)
    reject (name, fitted);
}

static void
test_file (gconstpointer path)
{
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  RsModule *module = rs_module_cache_open (modules, path);
  RsCodeExtents functions = rs_module_list_functions (module);
  guint n_names = 0;

  for (gsize i = 0; i < functions.length; i++)
    {
      RsSymbol symbol;
      g_autofree char *name = rs_module_find_symbol (module, functions.items[i].start, &symbol)
                                  ? rs_demangle (symbol.name)
                                  : NULL;

      if (name != NULL && is_balanced (name))
        {
          check_name (name);
          n_names++;
        }
    }
  g_test_message ("%u names", n_names);
  g_assert_cmpuint (n_names, >, 300);
  rs_extents_clear (&functions);
}

static void
test_cpp (void)
{
  struct link_map *map;

  g_assert_cmpint (dlinfo (dlopen ("libstdc++.so.6", RTLD_LAZY), RTLD_DI_LINKMAP, &map), ==, 0);
  test_file (map->l_name);
  rs_fixture_run ("echo 'int main () { return std::async ([] { return std::regex_match (\"a\", std::regex "
                  "(\"a\")); }).get (); }' "
                  "| g++ -include future -include regex -pthread -xc++ - -o templates");
  test_file (rs_test_scratch_path ("templates"));
}

static void
test_rust (void)
{
  if (rs_fixture_skip_without ("rustc"))
    return;
  rs_fixture_run ("echo 'fn main () { std::thread::spawn (|| vec![2, 1].sort ()).join ().unwrap (); }' | "
                  "rustc - -o threads");
  test_file (rs_test_scratch_path ("threads"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/short-names/forms", test_forms);
  g_test_add_func ("/short-names/written", test_written);
  g_test_add_func ("/short-names/elision", test_elision);
  g_test_add_func ("/short-names/cpp", test_cpp);
  g_test_add_func ("/short-names/rust", test_rust);
  for (int i = 1; i < argc; i++)
    {
      g_autofree char *path = g_strconcat ("/short-names/files/", basename (argv[i]), NULL);

      g_test_add_data_func (path, argv[i], test_file);
    }
  return g_test_run ();
}

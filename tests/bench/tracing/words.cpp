// Counts words with the standard library's regular expressions: thousands of functions, in deep and varied
// stacks.
#include <map>
#include <regex>
#include <string>

int
main ()
{
  const std::regex word ("([a-z]+)-([0-9]+|x+)");
  std::map<std::string, int> counts;
  std::string text;

  for (int i = 0; i < 3000; i++)
    text += std::string (1 + i % 7, 'a' + i % 26) + "-" + std::to_string (i * 7919 % 1000) + " ";
  for (std::sregex_iterator match (text.begin (), text.end (), word), end; match != end; ++match)
    counts[(*match)[1]] += std::stoi ((*match)[2]);
  return counts.empty ();
}

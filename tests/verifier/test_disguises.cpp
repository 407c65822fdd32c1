// What does not change a site does not change its verdicts.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <numeric>
#include <regex>
#include <sstream>

#include "soundness/family.h"
#include "verifier/check.h"
#include "verifier/sites_wanted.h"

namespace sverify::testing {
namespace {

// Each new name sorts the other way round from the old.
std::string renamed(std::string text) {
  const std::pair<const char*, const char*> changes[] = {
      {R"(\bn\[)", "rack["},    {"Name=a ", "Name=zeta "}, {"Name=b ", "Name=mid "},
      {R"(\bga\b)", "zoology"}, {R"(\bgb\b)", "algebra"},  {R"(\bhigh\b)", "urgent"},
      {R"(\btop\b)", "ace"},    {R"(\bpart\b)", "queue"},  {R"(\bana\b)", "zoe"},
      {R"(\bben\b)", "yan"},    {R"(\bcy\b)", "bo"},       {R"(\bdi\b)", "al"}};
  for (const auto& [old, fresh] : changes) text = std::regex_replace(text, std::regex(old), fresh);
  return text;
}

std::string shuffled(const std::string& text, Dice& dice) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);)
    lines.insert(lines.begin() + dice.between(0, std::ssize(lines)), line + "\n");
  return std::accumulate(lines.begin(), lines.end(), std::string());
}

std::string with_a_line_for_each_node(const std::string& text) {
  const std::regex range(R"(NodeName=n\[(\d)-(\d)\](.*))");
  std::string result;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::smatch match;
    if (!std::regex_match(line, match, range)) {
      result += line + "\n";
      continue;
    }
    for (int node = std::stoi(match[1]); node <= std::stoi(match[2]); ++node)
      result += fmt::format("NodeName=n{}{}\n", node, match.str(3));
  }
  return result;
}

NameList verdicts(const SiteText& text) {
  NameList verdicts;
  const CheckResult answer = check(text.read(), {.strict = text.strict, .fixes = false, .jobs = 1});
  for (const PropertyResult& result : answer.results)
    verdicts.push_back(fmt::format("{} {}", result.property, to_string(result.verdict)));
  return verdicts;
}

}  // namespace

TEST_CASE("renaming, reordering lines and splitting a node line change no verdict") {
  for (unsigned seed = 1; seed <= sites_wanted(6); ++seed) {
    Dice dice(seed);
    const SiteText site = slurm_family().site(dice);
    std::vector<SiteText> disguises(3, site);
    for (TextFile& file : disguises[0].files) file.bytes = renamed(file.bytes);
    const std::string& conf = site.files.front().bytes;
    disguises[1].files.front().bytes = shuffled(conf, dice);
    disguises[2].files.front().bytes = with_a_line_for_each_node(conf);

    const auto expected = verdicts(site);
    for (const SiteText& disguise : disguises) {
      INFO("seed " << seed << "\n" << disguise.files[0].bytes << disguise.files[1].bytes);
      CHECK(disguise.files.front().bytes != conf);
      CHECK(verdicts(disguise) == expected);
    }
  }
}

}  // namespace sverify::testing

// The soundness check of docs/soundness.md: verdicts on random sites against the reference
// scheduler. A site depends only on its family and seed, so the totals of seed ranges add up.

#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <ctime>
#include <filesystem>
#include <iostream>

#include "formats/trace_file.h"
#include "soundness/audit.h"

namespace sverify::testing {
namespace {

namespace po = boost::program_options;

constexpr unsigned kSitesPerReport = 1000;
constexpr const char* kFaultNames[] = {"false-proof", "missed", "unconfirmed"};

struct Options {
  std::string family = "slurm";
  unsigned first = 1;
  unsigned sites = 10'000;
  Scope scope;
  bool late_sweep = false;
  std::string save;
};

Family family_named(const std::string& name) {
  for (const Family& family : {slurm_family(), moab_family()}) {
    if (family.name == name) return family;
  }
  throw std::invalid_argument("there is no family of sites '" + name + "'");
}

void print(const Totals& totals, const Options& options) {
  fmt::print("\n{} sites of seeds {} to {}, in {} s of CPU\n", options.family, options.first,
             options.first + totals.sites - 1, std::clock() / CLOCKS_PER_SEC);
  constexpr auto kRow = "{:<11}{:>7}{:>7}{:>9}{:>7}{:>8}{:>7}{:>8}{:>7}{:>7}{:>12}\n";
  fmt::print(kRow, "", "proved", "n/a", "violated", "caught", "bounded", "beyond", "unknown",
             "false", "missed", "unconfirmed");
  for (const auto& [property, row] : totals.properties) {
    const auto count = [&verdicts = row.verdicts](Verdict verdict) {
      return verdicts[static_cast<int>(verdict)];
    };
    fmt::print(kRow, property, count(Verdict::Proved), count(Verdict::NotApplicable),
               count(Verdict::Violated), row.caught, count(Verdict::Bounded), row.beyond_bounds,
               count(Verdict::Unknown), row.faults[0], row.faults[1], row.faults[2]);
  }
  Count findings = 0;
  std::string causes;
  for (const auto& [cause, count] : totals.causes) {
    findings += count;
    causes += fmt::format(" {} {},", cause, count);
  }
  fmt::print("traces run: {} enumerated, {} random\nfindings run again:{} in all {}\n",
             totals.enumerated, totals.random, causes, findings);
  std::fflush(stdout);
}

void report(const Failure& failure, unsigned seed, const SiteText& text, const Options& options) {
  const std::string name =
      fmt::format("{}-{}-{}", kFaultNames[static_cast<int>(failure.fault)], failure.property, seed);
  fmt::print("{}{}{}\n", name, text.release ? " --slurm-version " + to_string(*text.release) : "",
             text.strict ? " --strict" : "");
  std::fflush(stdout);
  if (options.save.empty()) return;
  const std::filesystem::path folder = std::filesystem::path(options.save) / name;
  std::filesystem::create_directories(folder);
  for (const TextFile& file : text.files) write_text_file(folder / file.name, file.bytes);
  write_text_file(folder / "trace.yaml", write_trace(failure.trace));
}

// The sweep only turns `bounded` into `violated`, so without it no failure of a verdict is hidden.
std::vector<Failure> audit_site(const Family& family, unsigned seed, const SiteText& text,
                                const Options& options, Dice dice, Totals& totals) {
  if (options.late_sweep) {
    Scope scope = options.scope;
    scope.sweep = false;
    Dice same = dice;
    Totals tried = totals;
    if (audit(family, text, scope, same, tried).empty()) {
      totals = std::move(tried);
      return {};
    }
    fmt::print("swept {}\n", seed);
  }
  return audit(family, text, options.scope, dice, totals);
}

bool is_sound(const Options& options) {
  const Family family = family_named(options.family);
  Totals totals;
  bool sound = true;
  for (unsigned seed = options.first; seed < options.first + options.sites; ++seed) {
    Dice dice(seed);
    const SiteText text = family.site(dice);
    try {
      for (const Failure& failure : audit_site(family, seed, text, options, dice, totals)) {
        report(failure, seed, text, options);
        sound = false;
      }
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("seed {}: {}", seed, error.what()));
    }
    if (totals.sites % kSitesPerReport == 0 || totals.sites == options.sites)
      print(totals, options);
  }
  return sound;
}

int run(int argc, char** argv) {
  Options options;
  po::options_description flags("Usage: soundness [OPTION...]");
  flags.add_options()("help", "print this");
  flags.add_options()("first", po::value(&options.first), "the first seed (1)");
  flags.add_options()("sites", po::value(&options.sites), "how many seeds (10000)");
  flags.add_options()("family", po::value(&options.family), "whose sites: slurm or moab (slurm)");
  flags.add_options()("property", po::value(&options.scope.properties),
                      "only this one; may be repeated");
  flags.add_options()("proofs-only", po::bool_switch(&options.scope.proofs_only),
                      "skip the search");
  flags.add_options()("late-sweep", po::bool_switch(&options.late_sweep),
                      "sweep only the sites that fail without it");
  flags.add_options()("save", po::value(&options.save), "a folder for a case of each failure");
  po::variables_map given;
  po::store(po::parse_command_line(argc, argv, flags), given);
  po::notify(given);
  if (given.count("help") == 0) return is_sound(options) ? 0 : 1;
  std::cout << flags;
  return 0;
}

}  // namespace
}  // namespace sverify::testing

int main(int argc, char** argv) {
  try {
    return sverify::testing::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "soundness: " << error.what() << "\n";
    return 2;
  }
}

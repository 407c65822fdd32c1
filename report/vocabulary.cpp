#include "report/vocabulary.h"

#include <fmt/core.h>

#include <map>

#include "model/duration.h"
#include "model/hostlist.h"
#include "model/moab/credentials.h"
#include "model/product_words.h"
#include "report/printable.h"

namespace sverify {
namespace {

std::string slurm_release(const Site& site) { return "Slurm " + to_string(site.release); }

std::string missing_from_database(const Site& site) {
  const Accounting& known = site.accounting;
  if (!*site.enforce.uses_database || (known.associations_known && known.qos_known)) return {};
  if (known.qos_known) return "no accounts, so their limits are unchecked";
  if (known.associations_known) {
    return "no QOS definitions, so their limits and rules are unchecked";
  }
  return "no accounting data, so limits and QOS rules are unchecked";
}

std::vector<std::string> sacctmgr_commands(const Site& site) {
  std::vector<std::string> commands;
  if (!site.accounting.associations_known) {
    const std::string cluster = site.cluster_name.empty() ? "CLUSTER" : site.cluster_name;
    commands.push_back("sacctmgr dump " + printable(shell_word(cluster)) + " file=accounts.cfg");
  }
  if (!site.accounting.qos_known) commands.emplace_back("sacctmgr -P show qos > qos.txt");
  return commands;
}

NameList all_published(const Site& /*site*/) { return {}; }

std::string moab_or_maui(const Site& site) { return site.moab->is_maui ? "Maui" : "Moab"; }

std::string missing_from_torque(const Site& site) {
  return site.moab->queues_known ? ""
                                 : "no queue definitions, so Torque's own limits are unchecked";
}

std::vector<std::string> qmgr_commands(const Site& /*site*/) {
  return {"qmgr -c 'print server' > qmgr.txt"};
}

}  // namespace

const Vocabulary& vocabulary_of(const Site& site) {
  static constexpr Vocabulary kVocabularies[] = {
      {slurm_release, "", missing_from_database, sacctmgr_commands,
       "give --accounting these:", all_published},
      {moab_or_maui, "the reference scheduler", missing_from_torque, qmgr_commands,
       "in the site's folder, run:", moab::unknown_defaults}};
  return kVocabularies[static_cast<int>(site.product)];
}

std::string partitions_text(const Site& site) {
  const ProductWords& words = words_of(site);
  const std::size_t count = site.partitions.size();
  return fmt::format("{} {}", count, count == 1 ? words.partition : words.partitions);
}

std::string confirmation_text(const Site& site) {
  const Vocabulary& words = vocabulary_of(site);
  if (words.only_judge.empty()) return {};
  return fmt::format("traces are confirmed by {} only, not by a real {}", words.only_judge,
                     words.scheduler(site));
}

std::string guesses_text(const Site& site) {
  const NameList unknown = vocabulary_of(site).unknown_defaults(site);
  if (unknown.empty()) return {};
  return fmt::format("this run takes {} as 0 {}", listed(unknown), moab::kNoDefault);
}

std::vector<SpikeText> spike_texts(const Trace& trace) {
  constexpr std::size_t kLongestList = 40;
  std::map<std::pair<Seconds, Seconds>, NameList> alike;
  for (const LoadSpike& spike : trace.spikes)
    alike[{spike.at, spike.duration}].push_back(spike.node);
  std::vector<SpikeText> texts;
  texts.reserve(alike.size());
  for (const auto& [when, nodes] : alike) {
    texts.push_back(
        {when.first, fmt::format("assume a load spike on {} for {}",
                                 shorten(printable(compress_hostlist(nodes)), kLongestList),
                                 spoken_time(when.second))});
  }
  return texts;
}

}  // namespace sverify

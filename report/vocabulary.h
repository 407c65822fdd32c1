#pragma once

#include <string>
#include <vector>

#include "model/site.h"
#include "model/trace.h"

namespace sverify {

// The words of a report that depend on the scheduler.
struct Vocabulary {
  // "Slurm 22.05", "Maui"
  std::string (*scheduler)(const Site&);
  // What alone has confirmed the traces, where no real scheduler can be asked; else empty.
  std::string_view only_judge;
  // "no accounting data: ...", or empty if the site's files lack nothing.
  std::string (*missing)(const Site&);
  // The commands that export what is missing, and the words that lead up to them.
  std::vector<std::string> (*export_commands)(const Site&);
  const char* export_advice;
  // The settings that bear on this site's runs, are not set, and have no published default.
  NameList (*unknown_defaults)(const Site&);
};

const Vocabulary& vocabulary_of(const Site& site);

// "1 partition", "3 classes"
std::string partitions_text(const Site& site);
// "traces are confirmed by the reference scheduler only, ...", or empty.
std::string confirmation_text(const Site& site);
// "this run takes QOSWEIGHT as 0 ...", or empty.
std::string guesses_text(const Site& site);
// "assume a load spike on n[1-2] for 30 seconds": one sentence for the spikes that are alike.
struct SpikeText {
  Seconds at = 0;
  std::string text;
};
std::vector<SpikeText> spike_texts(const Trace& trace);

}  // namespace sverify

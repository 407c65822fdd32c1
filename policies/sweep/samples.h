#pragma once

#include <random>

#include "policies/property.h"

namespace sverify {

// Short traces of jobs that meet on one class of node. The same site gives the same traces.
class Samples {
 public:
  explicit Samples(const Inquiry& inquiry);

  // Two to five jobs, some of them alike, that come within minutes of each other.
  Trace queue();
  // A victim behind two streams of jobs.
  Trace loop();

 private:
  struct Draft {
    const Submitter* who = nullptr;
    TraceJob job;
  };

  Count between(Count least, Count most);
  bool one_in(Count chances) { return between(1, chances) == 1; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  Count amount(Count most);
  NodeClassId stage();
  Request request(const Submitter& who, NodeClassId stage);
  void add_sbatch_flags(Request& request, const NodeClass& node);
  Draft draft(NodeClassId stage);
  TraceJob cast(const Draft& draft, NameList& users) const;

  const Inquiry& inquiry_;
  const Site& site_;
  std::vector<const Submitter*> kinds_;
  std::vector<std::vector<const Submitter*>> kinds_on_;  // by class of node
  std::mt19937_64 dice_;
};

}  // namespace sverify

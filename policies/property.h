#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "encoder/solver.h"
#include "formats/edit.h"
#include "model/population.h"
#include "policies/severity.h"
#include "scheduler/observer.h"

// What the ladder asks of a property: a proof, a search, a monitor, words and remedies.
namespace sverify {

struct Inquiry {
  const Site& site;   // with invented users and accounts: traces run on this one
  const Site& given;  // as it was read: says what is known
  const Population& population;
  Workload workload;
  int depth = 2;
};

// A rule that lets harm through, with the settings that open it.
struct Cause {
  std::string id;       // "group-limit"
  std::string subject;  // the account, QOS or licence; empty where one finding covers the site
  std::vector<Location> locations;
  std::vector<std::string> rules;
  std::optional<EffectiveLimit> limit;
  // Takes those settings away. A trace is blamed on the cause only if it then does no harm. Null
  // where no setting would: the cause is Slurm's own.
  std::function<void(Site&)> lift;
  std::string condition{};  // what its trace supposes and the files do not show
};

// A proof obligation that failed. One cause and subject give one finding, from the first suspect
// whose trace is confirmed.
struct Suspect {
  Cause cause;
  Severity severity = Severity::Error;
  std::vector<const Submitter*> parties;  // the victim first
  NodeClassId node_class = kNone;
  int variant = 0;  // for the property's own use
  // Costly to confirm and of little interest: pursued only if nothing else decides the verdict.
  bool last_resort = false;
};

// A hazard that the vendor names without its mechanism, so that no trace can show it.
struct Caution {
  Cause cause;
  std::string message;
  std::string why;
};

// With no suspects, no gap and nothing missing, the property is proved.
struct Proof {
  std::vector<Suspect> suspects;  // likeliest first
  std::vector<std::string> assumptions;
  std::string not_applicable;  // why the situation cannot arise, if the vacuity check says so
  std::string missing;         // data that the answer needs
  std::string gap;             // something that the proof leaves open and no search covers
  // Its suspects lie outside what the verdict speaks of, so one without a trace leaves nothing
  // open.
  bool advisory = false;
  std::optional<Seconds> best_bound;
  std::vector<Caution> cautions{};
};

struct Harm {
  JobId victim = kNone;
  std::vector<JobId> culprits;
  Seconds at = 0;
  Seconds amount = 0;  // of delay, where that is the harm
};

// Decides from a run of the reference scheduler alone whether the property is violated.
class Monitor : public Observer {
 public:
  virtual std::optional<Harm> harm(const Timeline& timeline) const = 0;
};

// A confirmed trace.
struct Evidence {
  const Site& site;
  const Suspect& suspect;
  const Trace& trace;
  const Timeline& timeline;
  const Timeline& without_culprits;
  Harm harm;
};

struct Wording {
  std::string message;  // one line: the victim and the harm
  std::string why;
};

struct Remedy {
  std::string summary;
  std::string cost;
  std::vector<Edit> edits;
};

// Hands a candidate to the reference scheduler; true if it is confirmed, which ends the search.
// The trace names its victim. If it names no culprits, the monitor's are taken.
using Offer = std::function<bool(const Trace&)>;

// Several may share an id, each covering one part of the definition; the verdict is their worst.
class Property {
 public:
  virtual ~Property() = default;

  virtual std::string id() const = 0;
  virtual Proof prove(const Inquiry& inquiry, Solver& solver) const = 0;
  // The solver comes empty.
  virtual void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                      const Offer& offer) const = 0;
  // What the search covers, for a `bounded` verdict.
  virtual std::string bounds(const Inquiry& inquiry) const = 0;
  // Watches the trace's victim, or every job if the trace names none.
  virtual std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const = 0;
  // What a confirmation needs beyond harm with the culprits and none without them.
  virtual bool convincing(const Evidence&) const { return true; }
  virtual Wording describe(const Evidence& evidence) const = 0;
  // Best first. The ladder offers only those that it has verified.
  virtual std::vector<Remedy> remedies(const Inquiry&, const Evidence&) const { return {}; }
  // A promise is reported even when a built-in property has a finding with the same cause.
  virtual bool is_promise() const { return false; }
};

}  // namespace sverify

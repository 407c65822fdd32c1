#include <fnmatch.h>

#include "formats/moab/reading.h"
#include "formats/spelling.h"

namespace sverify::moab {
namespace {

// Shell patterns, with spaces between them.
constexpr std::string_view kWithoutBearing =
    "ADMIN* LOG* SERVERHOST SERVERPORT SERVERNAME SERVERHOMEDIR SIM* STAT* PLOT* TRAP* CLIENT* "
    "CHECKPOINT* RMTYPE RMHOST RMSERVER RMPORT RMNAME RMNMPORT RMEPORT RMTIMEOUT RMAUTHTYPE "
    "NOTIFICATION* MAILPROGRAM MAILFROM* FEEDBACKPROGRAM TOOLSDIR SPOOLDIR* LOCKFILE DISPLAY* "
    "USESYSLOG USEDATABASE USEJOBREGEX USEMOABJOBID DEFAULTDOMAIN JOBPURGETIME JOBCPURGETIME "
    "NODEPURGETIME MCSOCKETPROTOCOL RESCTLPOLICY RSVCTLPOLICY EVENT* RECORDEVENTLIST "
    "THREADPOOLSIZE "
    "MONGO* INSIGHT* ALLOWROOTJOBS ENABLEPROXY ENABLEMULTIREQJOBS ENABLEHIGHTHROUGHPUT "
    // Components that count only through subweights, which are listed themselves.
    "TARGETWEIGHT TARGWEIGHT USAGEWEIGHT ATTRWEIGHT";
constexpr std::string_view kAttributesWithoutBearing =
    "SERVER FBSERVER HOST PORT EPORT NMPORT TIMEOUT TYPE SUBMITCMD SUBMITPOLICY VERSION AUTHTYPE "
    "COMMENT EMAILADDRESS NOEMAIL ENABLEPROFILING MANAGERS PRIVILEGES ID OS ARCH RACK SLOT FRAME";

struct Effect {
  std::string_view names;
  std::string_view text;
  std::string_view neutral{};  // the value with which it changes nothing
  bool refuses = false;
  bool is_limit = false;
};

constexpr Effect kEffects[] = {
    {"SERVERMODE MODE", "in this mode the scheduler starts no real job", "NORMAL"},
    {"SR* RSVPROFILE", "standing reservations keep nodes for some jobs"},
    {"NODESET*", "a job's nodes must come from one set"},
    {"AMCFG BANK*", "an allocation manager can hold jobs", "TYPE=NONE"},
    {"RESDEPTH MAXRSVPERNODE", "bounds the reservations on one node"},
    {"BACKFILLMETRIC", "the measure of the best fit; modelled as processors", "PROCS"},
    {"BF* BACKFILLMAXSCHEDULES BACKFILLPROCFACTOR", "changes which jobs backfill starts"},
    {"RESERVATIONTHRESHOLD*", "only some jobs get a reservation"},
    {"JOBPRIOACCRUALPOLICY USESYSTEMQUEUETIME", "changes when queue time counts"},
    {"JOBAGGREGATIONTIME", "delays the iteration after an event", "0"},
    {"JOBMAXOVERRUN OVERRUN WCOVERRUN RESOURCELIMIT* WCVIOLATIONACTION",
     "what happens to a job that passes its limits"},
    {"NODEMAXLOAD NODELOADPOLICY MAXLOAD *OVERCOMMITFACTOR NODEUNTRACKEDLOADFACTOR",
     "changes when a node counts as full"},
    {"FSTREE* IDCFG FSCONFIGFILE", "credentials and their limits come from elsewhere too"},
    {"SYSCFG", "gives all jobs a default, such as a QOS"},
    {"PARCFG PLIST PDEF PARTITION", "Moab's partitions divide the nodes"},
    {"SYSTEMMAX* MIN.* MAX.* MINPROC ALIST MEMBERULIST REQUIRED* EXCL*",
     "keeps some jobs from running", "", true},
    {"JOBCFG JOBMATCHCFG SUBMITFILTER REMAPCLASS* DEFAULT.*", "changes what a job asks for", "",
     true},
    {"OMAX*", "overrides the limits of other credentials", "", false, true},
    {"MAXPE* MAXIPE MAXGRES* MAX*PER* SMAX* MAX*:* MAX*[[]*", "a kind of limit on running jobs",
     "OFF", false, true},
    {"*WEIGHT *CAP QTTARGET XFTARGET JOBPRIOF", "a part of the priority", "0"},
};

bool is_among(const std::string& name, std::string_view patterns) {
  return std::ranges::any_of(pieces(patterns), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

// What is not recognised may bear on scheduling.
void list(const std::string& name, const Pair& at, const std::vector<std::string>& modelled,
          Reading& reading) {
  for (const Effect& effect : kEffects) {
    if (!is_among(name, effect.names)) continue;
    if (!effect.neutral.empty() && same_word(at.value, effect.neutral)) return;
    if (effect.is_limit) return reading.leave_out_limit(at, effect.text);
    return reading.leave_out(at, effect.text, effect.refuses);
  }
  reading.leave_out(at, "it may change who starts when");
  const std::string near = nearest_spelling(name, modelled);
  if (!near.empty() && near != name)
    reading.problems.warn(at, conf::excerpt(name) + " is not recognised",
                          "did you mean " + near + "?");
}

}  // namespace

void consider_unmodelled(const Line& line, Reading& reading) {
  static const std::vector<std::string> modelled = [] {
    std::vector<std::string> names = key_names();
    for (const CredentialKind kind : kCredentialKinds) names.push_back(kind_word(kind) + "CFG");
    return names;
  }();
  if (is_among(line.name, kWithoutBearing)) return;
  if (is_among(line.name, "SCHEDCFG RMCFG NODECFG")) {
    for (const Pair& word : line.words) {
      const bool is_read = line.name == "NODECFG" && word.key.starts_with("FEATURES");
      if (!word.key.empty() && !is_read && !is_among(word.key, kAttributesWithoutBearing))
        list(word.key, word, {}, reading);
    }
  } else if (is_among(line.name, "RSVSEARCHALGO JOBRETRYTIME NODEFAILURERESERVETIME") &&
             reading.settings.is_maui) {
    reading.problems.warn(line.whole, "Maui has no " + line.name + ", and ignores it",
                          "remove it, or name the file moab.cfg if Moab reads it");
  } else {
    list(line.name, line.whole, modelled, reading);
  }
}

void consider_unmodelled(const Pair& attribute, CredentialKind kind, Reading& reading) {
  if (attribute.key == "FLAGS") {
    reading.leave_out(attribute, "perhaps ignored: the documented names are JOBFLAGS and QFLAGS");
  } else if (!is_among(attribute.key, kAttributesWithoutBearing)) {
    list(attribute.key, attribute, attribute_names(kind), reading);
  }
}

}  // namespace sverify::moab

#pragma once

#include <stdexcept>

#include "formats/site_text.h"
#include "formats/trace_file.h"
#include "model/population.h"

namespace sverify::testing {

inline const std::string kLinear = "SelectType=select/linear\n";
inline const std::string kCores =
    "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\n";
inline const std::string kNodes =
    "GresTypes=gpu\nNodeName=n[1-2] CPUs=8 RealMemory=8000 Gres=gpu:2\n";
inline const std::string kPartition = "PartitionName=p Nodes=ALL Default=YES MaxTime=600\n";

// A site whose users ana, ben and cy are of account lab, and may use QOS normal and high.
struct Cast {
  explicit Cast(const std::string& conf, const std::string& sacctmgr = {}, int release = 2205)
      : population(populate(
            site_of(Files{{"slurm.conf", kHeader +
                                             "AccountingStorageType=accounting_storage/slurmdbd\n"
                                             "AccountingStorageEnforce=limits,qos\n"
                                             "AccountingStorageTRES=gres/gpu\n" +
                                             conf},
                          {"sacctmgr.txt",
                           "add qos high\nadd account lab QOS=normal,high DefaultQOS=normal\n"
                           "add user ana,ben,cy account=lab\n" +
                               sacctmgr}},
                    Release{release}),
            {})),
        site(*population.site) {}

  // `flags` give the partition and the QOS. The population keeps one of those that are alike.
  Submitter who(const std::string& user = "ana", const std::string& flags = {}) const {
    const Request request = parse_flags(flags);
    const Credentials wanted =
        submit(site, user, parse_flags(flags + " -c4 -t 1")).entries.at(0).credentials;
    const Submitter* like = nullptr;
    for (const Submitter& other : population.submitters) {
      if (other.credentials == wanted && other.user == user) return other;
      if (other.credentials.partition == wanted.partition && other.user == user) like = &other;
    }
    if (like == nullptr) throw std::invalid_argument(user + " " + flags);
    Submitter result = *like;
    result.credentials = wanted;
    result.request.qos = request.qos;
    return result;
  }

  const Population population;
  const Site& site;
};

inline std::string options(const std::string& list) { return "SchedulerParameters=" + list + "\n"; }

}  // namespace sverify::testing

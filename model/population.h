#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/submission.h"
#include "model/workload.h"

// Everyone who can submit, reduced by symmetry: users with the same access and limits are one kind,
// and three members stand for a kind however many it has.
namespace sverify {

// One user under one partition, QOS and account.
struct Submitter {
  std::string user;
  Credentials credentials;
  int kind = 0;
  bool invented = false;  // a user that the site's accounting data does not have
  Request request;        // -p, -A and -q, where they are not the defaults
  std::vector<EffectiveLimit> limits;
  std::vector<Pool> pools;
  Setting<Minutes> longest;          // time limit, within the workload
  Count widest = 1;                  // nodes, within the workload
  Count fixed_priority = 0;          // from its partition, QOS and association (PRI-6)
  Setting<Count> reserve_threshold;  // MAIN-10

  bool charged_to(const Pool& pool) const;
};

struct Population {
  std::shared_ptr<const Site> site;   // with invented users and accounts added
  std::vector<Submitter> submitters;  // the members of a kind are neighbours
  // Those whom a partition's account or QOS list keeps out (SUB-6), one of each kind.
  std::vector<Submitter> barred;

  // The first member of each kind.
  std::vector<const Submitter*> kinds() const;
  // A member of `like`'s kind who is none of these users, real if possible; null if there is none.
  const Submitter* other_than(const Submitter& like, const NameList& users) const;
};

Population populate(const Site& site, const Workload& workload);

// Whether jobs of more than one user can count against the limit.
bool is_shared(const Site& site, const EffectiveLimit& limit);

}  // namespace sverify

#pragma once

#include "formats/accounting/entries.h"

namespace sverify::accounting {

// Notes in the site what the data leaves unknown, and what the model leaves out (ACC-4).
class Review {
 public:
  Review(Site& site, Problems& problems) : site_(site), problems_(problems) {}

  void add(const QosEntry& entry);
  // Only the first account of a listing is sure to be under root.
  void add(const AssociationEntry& entry, bool needs_parent);
  void finish();

 private:
  struct Gap {
    Place at;
    Slots missing = 0;
  };

  void review(const Entry& entry, const std::vector<Limit>& limits, Scope scope, Slots expected);
  void check_tres(const Entry& entry, const Limit& limit);
  void report_gaps();

  Site& site_;
  Problems& problems_;
  std::map<std::pair<std::string, Scope>, Gap> gaps_;  // by file
};

}  // namespace sverify::accounting

#pragma once

#include <map>
#include <string>

#include "formats/accounting/keys.h"
#include "formats/accounting/records.h"

// A QOS or an association while it is being read, and what one field does to it (CMD-5).
namespace sverify::accounting {

struct Entry {
  Place at;              // where it first appears
  Slots settled = 0;     // what a form has said, as a value or as unset
  bool in_part = false;  // it comes from a listing that may leave keys out
  bool deleted = false;
  std::map<Slots, Location> cut;
  std::map<std::string_view, NotModelled> not_modelled;
};

// The entry's place, moved to the line of one of its values.
Place place_of(const Entry& entry, const Origin& origin);

// A list of QOS: its own, or changes to the parent's (DMP-4).
struct QosList {
  std::optional<std::set<std::string>> own;
  std::set<std::string> added;
  std::set<std::string> removed;
  Origin origin{};

  std::set<std::string> over(const std::set<std::string>& inherited) const;
};

struct QosEntry : Entry {
  Qos qos;
  QosList preempt;
};

struct AssociationEntry : Entry {
  Association association;
  Setting<std::string> parent{"root"};  // of an account
  QosList qos;
  Slots filled_in = 0;  // shown by a form that repeats inherited values (SHO-3)
};

struct Assignment {
  const Key& key;
  const Field& field;
  const Place& at;
  Origin origin;
  Form form;
  Problems& problems;
};

void assign(QosEntry& entry, const Assignment& assignment);
void assign(AssociationEntry& entry, const Assignment& assignment);

}  // namespace sverify::accounting

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/limits.h"
#include "report/printable.h"

// `sverify show`: the site as it is understood.
namespace sverify {

// Whose limits are asked for. An empty name is the default that a job would get.
struct LimitQuestion {
  std::string user;
  std::string account;
  std::string qos;
  std::string partition;
  std::string group;  // Moab's limits only
};

struct ShownLimit {
  std::string name;  // "GrpTRES", "MaxTime"
  std::string tres;  // empty for counts and times
  Count value = 0;   // times are minutes, and memory is megabytes
  std::string text;  // "GrpTRES=mem=64G"
  std::string applies_to;
  std::string set_by;  // "QOS high", "account lab"
  Origin origin{};
  std::string note;
  std::vector<ShownLimit> overrides;
};

struct LimitAnswer {
  LimitQuestion asked;
  LimitQuestion resolved;  // with the defaults filled in
  std::string partition_qos;
  NameList other_accounts;  // that the user could name instead
  NameList other_qos;
  std::vector<ShownLimit> limits;
  std::vector<NotModelled> refusals;  // why such a job cannot run at all
};

// Throws InputError for a name that the site does not have.
LimitAnswer answer_limits(const Site& site, const LimitQuestion& question);

// What the accounting data cannot say, and the commands that export what can.
struct OpenQuestions {
  std::vector<std::string> questions;
  std::vector<std::string> commands;
};
OpenQuestions open_questions(const Site& site);

struct ShowOptions {
  Style style;
  bool all = false;  // every row of a long table
};

std::string site_text(const Site& site, const ShowOptions& options);
std::string limits_text(const Site& site, const LimitAnswer& answer, const ShowOptions& options);
std::string site_json(const Site& site, const std::optional<LimitAnswer>& answer);

}  // namespace sverify

// What `sacctmgr --json show` and `sshare --json` print (ACC-3).
#include <fmt/core.h>

#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "formats/accounting/forms.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

constexpr std::size_t kMaxJsonDepth = 64;
constexpr std::size_t kMaxPathBytes = 4096;

struct Source {
  std::string_view key;
  std::string_view path;
};

constexpr Source kOfQos[] = {
    {"Priority", "priority"},
    {"Flags", "flags"},
    {"Preempt", "preempt/list"},
    {"PreemptMode", "preempt/mode"},
    {"PreemptExemptTime", "preempt/exempt_time"},
    {"UsageFactor", "usage_factor"},
    {"UsageThreshold", "usage_threshold"},
    {"GraceTime", "limits/grace_time"},
    {"LimitFactor", "limits/factor"},
    {"GrpJobs", "limits/max/active_jobs/count"},
    {"GrpJobsAccrue", "limits/max/active_jobs/accruing"},
    {"GrpSubmitJobs", "limits/max/jobs/count"},
    {"GrpTRES", "limits/max/tres/total"},
    {"GrpTRESMins", "limits/max/tres/minutes/total"},
    {"GrpTRESRunMins", "limits/max/tres/minutes/per/qos"},
    {"GrpWall", "limits/max/wall_clock/per/qos"},
    {"MaxJobsPerUser", "limits/max/jobs/active_jobs/per/user"},
    {"MaxJobsPerAccount", "limits/max/jobs/active_jobs/per/account"},
    {"MaxJobsAccruePerUser", "limits/max/accruing/per/user"},
    {"MaxJobsAccruePerAccount", "limits/max/accruing/per/account"},
    {"MaxSubmitJobsPerUser", "limits/max/jobs/per/user"},
    {"MaxSubmitJobsPerAccount", "limits/max/jobs/per/account"},
    {"MaxTRESPerJob", "limits/max/tres/per/job"},
    {"MaxTRESPerNode", "limits/max/tres/per/node"},
    {"MaxTRESPerUser", "limits/max/tres/per/user"},
    {"MaxTRESPerAccount", "limits/max/tres/per/account"},
    {"MaxTRESMinsPerJob", "limits/max/tres/minutes/per/job"},
    {"MaxTRESRunMinsPerUser", "limits/max/tres/minutes/per/user"},
    {"MaxTRESRunMinsPerAccount", "limits/max/tres/minutes/per/account"},
    {"MaxWall", "limits/max/wall_clock/per/job"},
    {"MinPrioThresh", "limits/min/priority_threshold"},
    {"MinTRESPerJob", "limits/min/tres/per/job"},
};

constexpr Source kOfAssociations[] = {
    {"Parent", "parent_account"},
    {"Fairshare", "shares_raw"},
    {"Priority", "priority"},
    {"QOS", "qos"},
    {"DefaultQOS", "default/qos"},
    {"GrpJobs", "max/jobs/per/count"},
    {"GrpJobsAccrue", "max/jobs/per/accruing"},
    {"GrpSubmitJobs", "max/jobs/per/submitted"},
    {"GrpTRES", "max/tres/total"},
    {"GrpTRESMins", "max/tres/group/minutes"},
    {"GrpTRESRunMins", "max/tres/group/active"},
    {"GrpWall", "max/per/account/wall_clock"},
    {"MaxJobs", "max/jobs/active"},
    {"MaxJobsAccrue", "max/jobs/accruing"},
    {"MaxSubmitJobs", "max/jobs/total"},
    {"MaxTRESPerJob", "max/tres/per/job"},
    {"MaxTRESPerNode", "max/tres/per/node"},
    {"MaxTRESMinsPerJob", "max/tres/minutes/per/job"},
    {"MaxTRESRunMins", "max/tres/minutes/total"},
    {"MaxWall", "max/jobs/per/wall_clock"},
    {"MinPrioThresh", "min/priority_threshold"},
};

constexpr Source kOfShares[] = {
    {"Parent", "parent"}, {"Fairshare", "shares"}, {"RawUsage", "usage"}};

// One QOS or association: the values under each path, with arrays flattened.
class Element {
 public:
  struct Leaf {
    int line = 0;
    NameList values;
  };

  std::string text(const std::string& path) const { return joined(values(path), ","); }

  void add_fields(std::span<const Source> sources, Record& record) const {
    for (const Source& source : sources) {
      const auto leaf = leaves.find(std::string(source.path));
      if (leaf == leaves.end()) continue;
      record.fields.push_back(
          {.key = std::string(source.key), .value = value(leaf->first), .line = leaf->second.line});
    }
  }

  std::map<std::string, Leaf> leaves;

 private:
  const NameList& values(const std::string& path) const {
    static const NameList kNothing;
    const auto found = leaves.find(path);
    return found == leaves.end() ? kNothing : found->second.values;
  }

  // As sacctmgr would take it in a command.
  std::string value(const std::string& path) const {
    if (leaves.contains(path + "/number")) {
      const bool is_set = text(path + "/set") != "false" && text(path + "/infinite") != "true";
      return is_set ? text(path + "/number") : "";
    }
    NameList list = values(path + "/type");
    const NameList& names = values(path + "/name");
    const NameList& counts = values(path + "/count");
    for (std::size_t index = 0; index < list.size(); ++index) {
      if (names.size() == list.size() && !names[index].empty()) list[index] += "/" + names[index];
      if (counts.size() == list.size()) list[index] += "=" + counts[index];
    }
    return list.empty() ? text(path) : joined(list, ",");
  }
};

// Bytes as a stream that knows which line it has reached.
class Input : public std::streambuf {
 public:
  explicit Input(const TextFile& file) : counted_(file.bytes.data()) {
    char* const bytes = const_cast<char*>(file.bytes.data());  // streambuf only reads them
    setg(bytes, bytes, bytes + file.bytes.size());
  }

  int line() {
    line_ += static_cast<int>(std::count(counted_, const_cast<const char*>(gptr()), '\n'));
    counted_ = gptr();
    return line_;
  }

  const char* position() const { return gptr(); }
  void skip_to(const char* place) { setg(eback(), eback() + (place - eback()), egptr()); }

 private:
  const char* counted_;
  int line_ = 1;
};

// Reads events rather than a document, so that memory stays small and each value has its line.
class Events : public nlohmann::json_sax<nlohmann::json> {
 public:
  // With no `problems`, it stops once it knows what the document lists.
  Events(const TextFile& file, Input& input, Problems* problems)
      : file_(file), input_(input), problems_(problems) {}

  bool null() override { return leaf(""); }
  bool boolean(bool value) override { return leaf(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return leaf(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return leaf(std::to_string(value)); }
  bool number_float(number_float_t, const string_t& text) override { return leaf(text); }
  bool string(string_t& value) override { return leaf(value); }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t) override { return open(); }
  bool end_array() override { return close(); }

  bool start_object(std::size_t) override {
    if (!element_ && (path_ == "/qos" || path_ == "/associations" || path_ == "/shares/shares")) {
      element_.emplace();
      at_ = here();
      element_depth_ = starts_.size();
      element_path_ = path_;
    }
    return open();
  }

  bool end_object() override {
    close();
    if (element_ && starts_.size() == element_depth_) add_record();
    return true;
  }

  bool key(string_t& name) override {
    path_.resize(starts_.back());
    path_ += "/" + name.substr(0, kMaxPathBytes / kMaxJsonDepth);
    if (element_) leaves().line = input_.line();
    if (starts_.size() > 1 || name == "meta" || name == "errors" || name == "warnings") return true;
    is_accounting = is_accounting || name == "qos" || name == "associations" || name == "shares";
    return problems_ != nullptr;
  }

  bool parse_error(std::size_t, const std::string& token,
                   const nlohmann::json::exception&) override {
    if (problems_ != nullptr) {
      problems_->error(here(), fmt::format("the JSON is broken at '{}'", excerpt(token)),
                       "export it again, and save all of it");
    }
    return false;
  }

  bool is_accounting = false;
  Listing listing{Form::Json};

 private:
  Place here() { return {&file_, input_.line()}; }

  Element::Leaf& leaves() {
    if (problems_ != nullptr) problems_->spend(1, at_);
    return element_->leaves[path_.substr(std::min(element_path_.size() + 1, path_.size()))];
  }

  bool leaf(std::string value) {
    if (element_) leaves().values.push_back(std::move(value));
    return true;
  }

  bool open() {
    starts_.push_back(path_.size());
    if (starts_.size() <= kMaxJsonDepth) return true;
    if (problems_ == nullptr) return false;
    Problems::refuse(here(), fmt::format("the JSON nests more than {} deep", kMaxJsonDepth),
                     "give what `sacctmgr --json show` prints");
  }

  bool close() {
    path_.resize(starts_.back());
    starts_.pop_back();
    return true;
  }

  void add_record() {
    const Element element = std::move(*element_);
    element_.reset();
    Record record{Entity::Account,
                  at_,
                  lower(element.text("cluster")),
                  lower(element.text("name")),
                  lower(element.text("user")),
                  lower(element.text("partition"))};
    if (element_path_ == "/qos") {
      record.entity = Entity::Qos;
      element.add_fields(kOfQos, record);
    } else if (element_path_ == "/associations") {
      record.name = lower(element.text("account"));
      element.add_fields(kOfAssociations, record);
      if (element.text("is_default") == "true")
        record.fields.push_back({"DefaultAccount", record.name});
    } else {
      listing.form = Form::Shares;
      listing.lists_users = false;
      if (element.text("type") == "USER")
        record.user = std::exchange(record.name, lower(element.text("parent")));
      element.add_fields(kOfShares, record);
    }
    if (problems_ == nullptr) return;
    if (record.name.empty())
      return problems_->error(at_, "this entry has no name",
                              "give what `sacctmgr --json show` prints");
    if (!record.user.empty()) record.entity = Entity::User;
    record.at.text = title_of(record);
    listing.records.push_back(std::move(record));
  }

  const TextFile& file_;
  Input& input_;
  Problems* problems_;
  std::string path_;
  std::vector<std::size_t> starts_;  // the path's length at each open bracket
  std::optional<Element> element_;
  Place at_;
  std::size_t element_depth_ = 0;
  std::string element_path_;
};

bool opens_document(std::string_view line) {
  line = trim(line);
  return line == "{" || (line.starts_with('{') && trim(line.substr(1)).starts_with('"'));
}

// Stops at the document's end, since a shell prompt may follow it.
bool parse(Input& input, Events& events) {
  std::istream stream(&input);
  return nlohmann::json::sax_parse(stream, &events, nlohmann::json::input_format_t::json, false);
}

}  // namespace

bool is_json(const TextFile& file, const Lines& lines) {
  const auto first = std::find_if(lines.begin(), lines.end(), opens_document);
  if (first == lines.end()) return false;
  Input input(file);
  input.skip_to(first->data());
  Events events(file, input, nullptr);
  parse(input, events);
  return events.is_accounting;
}

std::vector<Listing> read_json(const TextFile& file, const Lines& lines, Problems& problems) {
  std::vector<Listing> listings;
  Input input(file);
  for (const std::string_view line : lines) {
    if (!opens_document(line) || line.data() < input.position()) continue;
    input.skip_to(line.data());
    Events events(file, input, &problems);
    if (!parse(input, events)) break;
    if (!events.listing.records.empty()) listings.push_back(std::move(events.listing));
  }
  return listings;
}

}  // namespace sverify::accounting

#include "formats/live/job_listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/live/words.h"
#include "formats/strings.h"
#include "model/diagnostic.h"

namespace sverify::live {
namespace {

using enum JobKey;

// By JobKey. A space in front marks the start of a line.
// clang-format off
constexpr std::string_view kNames[] = {
    "JobId", "ArrayJobId", "ArrayTaskId", "ArrayTaskThrottle", "HetJobId", "HetJobOffset",
    "JobName", " UserId", " Priority", "Nice", "Account", "QOS", " JobState", "Reason",
    "Dependency", " Requeue", "Restarts", "BatchFlag", " RunTime", "TimeLimit", "TimeMin",
    " SubmitTime", "EligibleTime", "AccrueTime", " StartTime", "EndTime", "Deadline", "PreemptTime",
    "SuspendTime", "LastSchedEval", "Scheduler", " Partition", "ReqNodeList", "ExcNodeList",
    "NodeList", "SchedNodeList", " NumNodes", "NumCPUs", "NumTasks", "CPUs/Task", "ReqB:S:C:T",
    " TRES", " ReqTRES", " AllocTRES", "Socks/Node", "NtasksPerN:B:S:C", "CoreSpec", " MinCPUsNode",
    "MinMemoryNode", "MinMemoryCPU", "MinTmpDiskNode", "Features", "Prefer", "Gres", "Reservation",
    " OverSubscribe", "Exclusive", "Contiguous", "Licenses", " Comment", " Switches",
    " GresEnforceBind", " SpreadJob", " CpusPerTres", " MemPerTres", " TresPerJob", " TresPerNode",
    " TresPerSocket", " TresPerTask", " NtasksPerTRES"};
// clang-format on
static_assert(std::size(kNames) == static_cast<std::size_t>(End));

// Every release prints these, in this order.
constexpr JobKey kLandmarks[] = {UserId, JobState, SubmitTime, Partition, NumNodes, OverSubscribe};
constexpr std::size_t kLongestName = 4096;  // slurmctld refuses more than 1024 bytes
constexpr std::size_t kSampleBytes = 1 << 16;

enum class Role { Unknown, Field, Nodes, CpuIds, Memory, Devices, Text, Path, OtherRecord };
struct Meaning {
  Role role = Role::Unknown;
  JobKey key = End;
};

// Nearly every word of a listing is looked up, so this hashes only the ends of a key.
class Meanings {
 public:
  Meanings() {
    for (std::size_t index = 0; index < std::size(kNames); ++index)
      add(trim(kNames[index]), {Role::Field, static_cast<JobKey>(index)});
    for (const auto& [old, key] : {std::pair("Shared", OverSubscribe),
                                   {"Name", JobName},
                                   {"PackJobId", HetJobId},
                                   {"PackJobOffset", HetJobOffset}})
      add(old, {Role::Field, key});
    for (const auto& [name, role] : {std::pair("Nodes", Role::Nodes),
                                     {"CPU_IDs", Role::CpuIds},
                                     {"Mem", Role::Memory},
                                     {"GRES", Role::Devices},
                                     {"GRES_IDX", Role::Devices}})
      add(name, {role});
    for (const char* name : {"Network", "Command", "SubmitLine", "AdminComment", "SystemComment",
                             "Extra", "BurstBuffer", "MailUser", "Container"})
      add(name, {Role::Text});
    for (const char* name : {"WorkDir", "StdErr", "StdIn", "StdOut", "Power"})
      add(name, {Role::Path});
    for (const char* name :
         {"NodeName", "PartitionName", "ReservationName", "LicenseName", "ClusterName", "UserName"})
      add(name, {Role::OtherRecord});
  }

  Meaning of(std::string_view key) const {
    return key.empty() ? Meaning() : slots_[place(key)].second;
  }

 private:
  static constexpr std::size_t kSlots = 1024;

  void add(std::string_view key, Meaning meaning) { slots_[place(key)] = {key, meaning}; }
  std::size_t place(std::string_view key) const {
    const auto letter = [&](std::size_t at) { return static_cast<unsigned char>(key[at]); };
    std::size_t at = key.size() * 131 + letter(0) * std::size_t{31} + letter(key.size() - 1);
    while (!slots_[at %= kSlots].first.empty() && slots_[at].first != key) ++at;
    return at;
  }

  std::array<std::pair<std::string_view, Meaning>, kSlots> slots_;
};

bool is_head(std::string_view line) {
  return line.starts_with("JobId=") && number_in(take_word(line).value) && holds(line, "Name=");
}

const char* end_of(std::string_view text) { return text.data() + text.size(); }

// A record is its head, its name, the fields that Slurm sets, and a tail that holds free text.
class Scanner {
 public:
  Scanner(const TextFile& file, const std::function<void(const JobFields&)>& visit,
          const KnownTexts& known)
      : file_(file), visit_(visit), known_(known), skip_(file.bytes.data()) {
    // Records that someone has abridged are whole once they have what the first ones have.
    const std::string_view bytes = file.bytes;
    const std::string_view sample =
        bytes.substr(std::min(bytes.find("JobId="), bytes.size()), kSampleBytes);
    for (const JobKey key : kLandmarks) {
      if (key <= JobState || holds(sample, fmt::format(" {}=", key_name(key))))
        landmarks_.push_back(key);
    }
    prints_folder_ = holds(sample, "WorkDir=");
    prints_output_ = holds(sample, "StdOut=");
  }

  void scan() {
    // Not by lines_of, since a large queue has millions.
    std::string_view rest = file_.bytes;
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    for (; !rest.empty(); ++index_) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (end_of(line) <= skip_) continue;
      if (line.data() < skip_) line = {skip_, end_of(line)};
      while (!line.empty() && (line.front() == ' ' || line.front() == '\t')) line.remove_prefix(1);
      if (is_head(line) && (part_ == Part::Outside || is_whole())) {
        finish();
        start(line);
      } else if (part_ != Part::Outside) {
        read_words(line);
      }
    }
    finish();
  }

 private:
  enum class Part { Outside, Name, Fields, Tail };

  bool has_landmarks() const {
    return std::ranges::all_of(landmarks_, [&](JobKey key) { return job_[key].data() != nullptr; });
  }
  bool is_whole() const {
    return has_landmarks() && (saw_folder_ || !prints_folder_) &&
           (saw_output_ || !prints_output_ || job_[BatchFlag] != "1");
  }
  std::string_view rest_from(const char* at) const { return {at, end_of(file_.bytes)}; }
  int line_number() const { return static_cast<int>(index_) + 1; }

  void clear_from(JobKey first) {
    std::fill(job_.values.begin() + static_cast<int>(first), job_.values.end(), std::string_view());
  }

  void start(std::string_view line) {
    clear_from(JobId);
    job_.line = job_.last_line = line_number();
    part_ = Part::Name;
    saw_folder_ = saw_output_ = comment_is_open_ = false;
    name_ = end_of(line);
    while (!line.empty()) {
      const Word word = take_word(line);
      const JobKey key = meanings_.of(word.key).key;
      if (key < JobName) job_[key] = word.value;
      if (key != JobName) continue;
      name_ = word.value.data();
      break;
    }
    auto found = known_.find(job_[JobId]);
    if (found == known_.end()) found = known_.find(job_[ArrayJobId]);
    texts_ = found == known_.end() ? JobTexts() : found->second;
    if (rest_from(name_).starts_with(texts_.name)) skip_ = name_ + texts_.name.size();
    if (holds(line, "UserId=") && !has_fields_below(line)) read_words(line);
  }

  // If so, the whole of the line is the name.
  bool has_fields_below(std::string_view line) const {
    std::string_view below = rest_from(end_of(line)).substr(0, kSampleBytes);
    below = below.substr(0, below.find("\nJobId="));
    std::string_view words = below;
    const std::string_view next = take_word(words).key;
    return (next == "UserId" || follows_name(next)) &&
           std::ranges::all_of(landmarks_, [&](JobKey key) { return holds(below, key_name(key)); });
  }

  static bool follows_name(std::string_view key) {
    return key == "SLUID" || key == "HetJobIdSet" || key == "PackJobIdSet";
  }

  // Until the fields are all there, a further UserId shows that those before it were in the name.
  void start_fields(const Word& user) {
    std::string_view name = trim({name_, user.text.data()});
    for (std::size_t space = 0; (space = name.find_last_of(" \n")) != std::string_view::npos;) {
      if (!follows_name(before(name.substr(space + 1), "="))) break;
      name = trim(name.substr(0, space));
    }
    if (name.size() > kLongestName) refuse();
    clear_from(JobName);
    job_.details.clear();
    job_[JobName] = name;
    job_[UserId] = user.value;
    fields_line_ = index_;
    part_ = Part::Fields;
  }

  void read_words(std::string_view line) {
    for (bool first = true; !line.empty(); first = false) {
      const Word word = take_word(line);
      if (word.text.data() < skip_) continue;
      const Meaning meaning = meanings_.of(word.key);
      if (first && meaning.role == Role::OtherRecord && is_whole()) return finish();
      const bool is_text =
          meaning.role == Role::Text || meaning.role == Role::Path || meaning.key == Comment;
      if (is_text && part_ == Part::Fields && has_landmarks()) part_ = Part::Tail;
      if (part_ != Part::Tail) {
        read_field(word, meaning);
        continue;
      }
      const bool trails = meaning.key > Comment && meaning.key != End;
      if (is_text || trails) read_tail(word, meaning, line);
      if (!on_one_line_ && (is_text || word.key.empty())) return;
    }
  }

  void read_field(const Word& word, Meaning meaning) {
    if (meaning.key == UserId) return start_fields(word);
    if (part_ != Part::Fields || meaning.role == Role::Unknown) return;
    job_.last_line = line_number();
    if (meaning.key == JobState) on_one_line_ = index_ == fields_line_;
    if (meaning.role == Role::Field && meaning.key > UserId) job_[meaning.key] = word.value;
    if (meaning.role == Role::Nodes) job_.details.push_back({word.value, {}, {}, {}});
    if (job_.details.empty()) return;
    if (meaning.role == Role::CpuIds) job_.details.back().cpu_ids = word.value;
    if (meaning.role == Role::Memory) job_.details.back().memory = word.value;
    if (meaning.role == Role::Devices) job_.details.back().gres = word.value;
  }

  void read_tail(const Word& word, Meaning meaning, std::string_view line) {
    job_.last_line = line_number();
    std::string_view& comment = job_[Comment];
    if (comment.data() != nullptr && (comment_is_open_ || word.key == "StdErr"))
      comment = trim({comment.data(), word.text.data()});
    comment_is_open_ = false;
    if (meaning.role == Role::Path) {
      clear_from(Switches);  // Slurm prints these after the last path
      saw_folder_ = saw_folder_ || word.key == "WorkDir";
      saw_output_ = saw_output_ || word.key == "StdOut";
    } else if (meaning.key == Comment && comment.data() == nullptr) {
      comment = trim({word.value.data(), end_of(line)});
      comment_is_open_ = true;
      if (rest_from(word.value.data()).starts_with(texts_.comment))
        skip_ = word.value.data() + texts_.comment.size();
    } else if (word.key == "SubmitLine") {
      skip_repeated_texts(word.value.data());
    } else if (meaning.role == Role::Field && meaning.key != Comment) {
      job_[meaning.key] = word.value;
    }
  }

  // The command line holds the name and the comment once more, in either order.
  void skip_repeated_texts(const char* from) {
    for (const std::string_view text : {texts_.name, texts_.comment, texts_.name}) {
      if (!holds(text, "\n")) continue;
      const std::string_view rest = rest_from(std::max(from, skip_));
      const std::size_t at = rest.substr(0, before(rest, "\n").size() + text.size()).find(text);
      if (at != std::string_view::npos) skip_ = rest.data() + at + text.size();
    }
  }

  void finish() {
    if (part_ == Part::Outside) return;
    if (!has_landmarks()) refuse();
    part_ = Part::Outside;
    visit_(job_);
  }

  [[noreturn]] void refuse() const {
    throw InputError(file_.path, job_.line,
                     fmt::format("the record of job {} is cut short", job_[JobId]),
                     "save all that `scontrol -d show job` prints");
  }

  const TextFile& file_;
  const std::function<void(const JobFields&)>& visit_;
  const KnownTexts& known_;
  const Meanings meanings_;
  std::vector<JobKey> landmarks_;
  bool prints_folder_ = false;
  bool prints_output_ = false;

  std::size_t index_ = 0;
  const char* skip_;  // what comes before this is known to be text
  Part part_ = Part::Outside;
  JobFields job_;
  JobTexts texts_;
  const char* name_ = nullptr;
  std::size_t fields_line_ = 0;
  bool on_one_line_ = false;
  bool comment_is_open_ = false;
  bool saw_folder_ = false;
  bool saw_output_ = false;
};

void write_value(std::string_view value, bool may_hold_spaces, std::string& text) {
  for (const char letter : value) {
    if (letter == '\n' || letter == '\r' || letter == '\0') {
      text += letter == '\n' ? "\\n" : letter == '\r' ? "\\r" : "\\0";
    } else {
      text += !may_hold_spaces && (letter == ' ' || letter == '\t') ? '_' : letter;
    }
  }
}

}  // namespace

std::string_view key_name(JobKey key) { return trim(kNames[static_cast<std::size_t>(key)]); }

bool lists_jobs(const TextFile& file) {
  const std::string_view bytes = file.bytes;
  for (std::size_t at = 0; (at = bytes.find("JobId=", at)) != std::string_view::npos; ++at) {
    const bool starts_line = at == 0 || holds(" \t\n\xBF", bytes.substr(at - 1, 1));
    if (starts_line && is_head(before(bytes.substr(at, kLongestName), "\n"))) return true;
  }
  return holds(bytes, kNoJobs);
}

void scan_jobs(const TextFile& file, const std::function<void(const JobFields&)>& visit,
               const KnownTexts& known) {
  Scanner(file, visit, known).scan();
}

void write_job(const JobFields& job, std::string& text) {
  for (std::size_t index = 0; index < job.values.size(); ++index) {
    const auto key = static_cast<JobKey>(index);
    if (key == MinCpusNode) {
      for (const NodeDetail& on : job.details) {
        text += fmt::format("\n     Nodes={} CPU_IDs={} Mem={} GRES={}", on.nodes, on.cpu_ids,
                            on.memory, on.gres);
      }
    }
    if (key == Comment) text += "\n   WorkDir=(null)";
    if (key == Switches) text += "\n   StdOut=(null)";
    const bool is_needed = key == JobName || std::ranges::count(kLandmarks, key) > 0;
    if (if_set(job[key]).empty() && !is_needed) continue;
    if (key != JobId) text += kNames[index].starts_with(' ') ? "\n   " : " ";
    text.append(key_name(key)).push_back('=');
    write_value(job[key], key == JobName || key == Comment, text);
  }
  text += "\n\n";
}

}  // namespace sverify::live

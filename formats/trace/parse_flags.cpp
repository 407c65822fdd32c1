// The flags of sbatch, srun and salloc, spelt in any way that getopt_long accepts.
#include <fmt/core.h>

#include <utility>

#include "formats/spelling.h"
#include "formats/strings.h"
#include "formats/trace/flag_values.h"
#include "formats/trace/qsub.h"
#include "formats/trace_file.h"

namespace sverify {
namespace {

using namespace trace;
using Text = std::string_view;

constexpr std::size_t kMaxFlagBytes = 64 << 10;

enum class Takes { Nothing, Value, OptionalValue };

struct Flag {
  Text name;
  char letter = 0;
  Takes takes = Takes::Value;
  void (*read)(Text, Request&) = nullptr;  // none for a flag that has no bearing on scheduling
};

template <auto kField, Count kMost = kMaxPerNode>
void read_count(Text value, Request& request) {
  request.*kField = count_in(value, 1, kMost);
}
template <auto kField>
void read_memory(Text value, Request& request) {
  request.*kField = memory_in(value);
}
template <auto kField>
void read_time(Text value, Request& request) {
  request.*kField = minutes_in(value);
}
template <auto kField>
void read_nodes(Text value, Request& request) {
  request.*kField = nodes_in(value);
}
template <auto kField>
void read_text(Text value, Request& request) {
  request.*kField = value;
}
template <auto kField, bool kValue = true>
void read_switch(Text /*value*/, Request& request) {
  request.*kField = kValue;
}

template <auto kField>
void read_lower(Text value, Request& request) {
  if (value.find(',') != Text::npos) throw BadValue{"a list is not modelled, so name one"};
  request.*kField = lower(value);
}

template <auto kField>
void read_gpus(Text value, Request& request) {
  if (value.find(',') != Text::npos) throw BadValue{"name one type of GPU, or use --gres"};
  request.*kField = gres_in(fmt::format("gpu:{}", value));
}

void read_gres(Text value, Request& request) {
  request.gres.clear();
  if (same_word(value, "none")) return;
  for (const std::string& entry : names_in(value)) request.gres.push_back(gres_in(entry));
}

void read_gpus_per_node(Text value, Request& request) {
  std::erase_if(request.gres, [](const GresRequest& gres) { return gres.name == "gpu"; });
  for (const std::string& entry : names_in(value)) request.gres.push_back(gres_in("gpu:" + entry));
}

void read_gres_flags(Text value, Request& request) {
  request.enforce_binding = same_word(value, "enforce-binding");
  if (!*request.enforce_binding && !same_word(value, "disable-binding")) {
    throw BadValue{"only enforce-binding and disable-binding are modelled"};
  }
}

void read_exclusive(Text value, Request& request) {
  request.oversubscribe = false;
  if (value.empty() || same_word(value, "exclusive")) {
    request.exclusive = Exclusive::Node;
  } else if (same_word(value, "user")) {
    request.exclusive = Exclusive::User;
  } else if (same_word(value, "mcs")) {
    request.exclusive = Exclusive::Mcs;
  } else {
    throw BadValue{"only --exclusive, --exclusive=user and --exclusive=mcs are modelled"};
  }
}

void read_oversubscribe(Text /*value*/, Request& request) {
  request.oversubscribe = true;
  request.exclusive = Exclusive::No;
}

void read_hint(Text value, Request& request) {
  if (same_word(value, "nomultithread")) {
    request.threads_per_core = 1;
  } else if (same_word(value, "multithread")) {
    request.tasks_per_core = kMaxPerNode;
  } else {
    throw BadValue{"only nomultithread and multithread are modelled"};
  }
}

void read_nice(Text value, Request& request) {
  request.nice = value.empty() ? 100 : count_in(value, 2 - kMaxCount, kMaxCount - 2);
}

constexpr Flag kFlags[] = {
    {"partition", 'p', Takes::Value,
     [](Text value, Request& request) { request.partitions = names_in(value); }},
    {"account", 'A', Takes::Value, read_lower<&Request::account>},
    {"qos", 'q', Takes::Value, read_lower<&Request::qos>},
    {"reservation", 0, Takes::Value, read_text<&Request::reservation>},
    {"time", 't', Takes::Value, read_time<&Request::time>},
    {"time-min", 0, Takes::Value, read_time<&Request::time_min>},
    {"nodes", 'N', Takes::Value, read_node_count},
    {"ntasks", 'n', Takes::Value, read_count<&Request::tasks, kMaxCount>},
    {"ntasks-per-node", 0, Takes::Value, read_count<&Request::tasks_per_node>},
    {"tasks-per-node", 0, Takes::Value, read_count<&Request::tasks_per_node>},
    {"ntasks-per-core", 0, Takes::Value, read_count<&Request::tasks_per_core>},
    {"cpus-per-task", 'c', Takes::Value, read_count<&Request::cpus_per_task>},
    {"mincpus", 0, Takes::Value, read_count<&Request::min_cpus>},
    {"threads-per-core", 0, Takes::Value, read_count<&Request::threads_per_core>},
    {"hint", 0, Takes::Value, read_hint},
    {"mem", 0, Takes::Value, read_memory<&Request::mem>},
    {"mem-per-cpu", 0, Takes::Value, read_memory<&Request::mem_per_cpu>},
    {"mem-per-gpu", 0, Takes::Value, read_memory<&Request::mem_per_gpu>},
    {"gres", 0, Takes::Value, read_gres},
    {"gres-flags", 0, Takes::Value, read_gres_flags},
    {"gpus", 'G', Takes::Value, read_gpus<&Request::gpus>},
    {"gpus-per-node", 0, Takes::Value, read_gpus_per_node},
    {"gpus-per-task", 0, Takes::Value, read_gpus<&Request::gpus_per_task>},
    {"cpus-per-gpu", 0, Takes::Value, read_count<&Request::cpus_per_gpu>},
    {"licenses", 'L', Takes::Value,
     [](Text value, Request& request) { request.licenses = licenses_in(value); }},
    {"constraint", 'C', Takes::Value, read_text<&Request::constraint>},
    {"nodelist", 'w', Takes::Value, read_nodes<&Request::nodelist>},
    {"exclude", 'x', Takes::Value, read_nodes<&Request::exclude>},
    {"exclusive", 0, Takes::OptionalValue, read_exclusive},
    {"oversubscribe", 's', Takes::Nothing, read_oversubscribe},
    {"requeue", 0, Takes::Nothing, read_switch<&Request::requeue>},
    {"no-requeue", 0, Takes::Nothing, read_switch<&Request::requeue, false>},
    {"nice", 0, Takes::OptionalValue, read_nice},
    {"hold", 'H', Takes::Nothing, read_switch<&Request::hold>},
    {"begin", 'b', Takes::Value,
     [](Text value, Request& request) { request.begin_after = delay_in(value); }},
    {"dependency", 'd', Takes::Value,
     [](Text value, Request& request) { request.dependencies = dependencies_in(value); }},
    {"array", 'a', Takes::Value, read_array},

    {"job-name", 'J'},
    {"output", 'o'},
    {"error", 'e'},
    {"input", 'i'},
    {"chdir", 'D'},
    {"wrap"},
    {"comment"},
    {"mail-type"},
    {"mail-user"},
    {"export"},
    {"export-file"},
    {"open-mode"},
    {"wckey"},
    {"signal"},
    {"profile"},
    {"acctg-freq"},
    {"cpu-bind"},
    {"mem-bind"},
    {"gpu-bind"},
    {"cpu-freq"},
    {"gpu-freq"},
    {"mpi"},
    {"container"},
    {"wait-all-nodes"},
    {"get-user-env", 0, Takes::OptionalValue},
    {"propagate", 0, Takes::OptionalValue},
    {"no-kill", 'k', Takes::OptionalValue},
    {"x11", 0, Takes::OptionalValue},
    {"parsable", 0, Takes::Nothing},
    {"quiet", 'Q', Takes::Nothing},
    {"verbose", 'v', Takes::Nothing},
    {"pty", 0, Takes::Nothing},
    {"label", 'l', Takes::Nothing},
    {"unbuffered", 'u', Takes::Nothing},
    {"no-shell", 0, Takes::Nothing},
};

// Real flags that would pass for an abbreviation of one above.
constexpr Text kNotAbbreviations[] = {"wait"};

// A name may be cut short as long as it stays unique.
const Flag* find_long(Text name) {
  if (std::find(std::begin(kNotAbbreviations), std::end(kNotAbbreviations), name) !=
      std::end(kNotAbbreviations))
    return nullptr;
  const Flag* found = nullptr;
  int matches = 0;
  for (const Flag& flag : kFlags) {
    if (flag.name == name) return &flag;
    if (!flag.name.starts_with(name)) continue;
    found = &flag;
    ++matches;
  }
  return matches == 1 ? found : nullptr;
}

class FlagReader {
 public:
  FlagReader(const std::vector<std::string>& words, const std::string& file, int line)
      : words_(words), file_(file), line_(line) {}

  Request read() && {
    while (next_ < words_.size()) {
      const Text word = words_[next_++];
      if (word.size() < 2 || word.front() != '-' || word == "--") {
        fail(excerpt(word) + " is not a flag",
             "give only the flags, with no script or command; copy in a script's #SBATCH flags");
      }
      word[1] == '-' ? read_long(word) : read_short(word);
    }
    check_together();
    return std::move(request_);
  }

 private:
  [[noreturn]] void fail(std::string problem, std::string remedy) const {
    throw InputError(file_, line_, std::move(problem), std::move(remedy));
  }

  [[noreturn]] void refuse(Text spelt) const {
    std::vector<std::string> known;
    for (const Flag& flag : kFlags) known.push_back(fmt::format("--{}", flag.name));
    const std::string near = spelt.size() > 2 ? nearest_spelling(spelt, known) : "";
    fail(fmt::format("the flag {} is not modelled", excerpt(spelt)),
         near.empty() ? "remove it, or state the request with other flags"
                      : fmt::format("remove it, or write {} if that was meant", near));
  }

  void read_long(Text word) {
    const std::size_t equals = word.find('=');
    const Text spelt = word.substr(0, equals);
    const Flag* const flag = find_long(spelt.substr(2));
    if (flag == nullptr) refuse(spelt);
    if (equals == Text::npos) return apply(*flag, spelt, std::nullopt);
    if (flag->takes == Takes::Nothing)
      fail(fmt::format("{} takes no value", spelt), "remove the value");
    apply(*flag, spelt, word.substr(equals + 1));
  }

  void read_short(Text word) {
    for (std::size_t at = 1; at < word.size(); ++at) {
      const std::string spelt{'-', word[at]};
      const Flag* const flag =
          std::find_if(std::begin(kFlags), std::end(kFlags),
                       [&](const Flag& one) { return one.letter != 0 && one.letter == word[at]; });
      if (flag == std::end(kFlags)) refuse(spelt);
      if (flag->takes != Takes::Nothing && at + 1 < word.size())
        return apply(*flag, spelt, word.substr(at + 1));
      apply(*flag, spelt, std::nullopt);
    }
  }

  void apply(const Flag& flag, Text spelt, std::optional<Text> value) {
    if (!value && flag.takes == Takes::Value) {
      if (next_ == words_.size()) fail(fmt::format("{} has no value", spelt), "give it one");
      value = words_[next_++];
    }
    has_job_name_ = has_job_name_ || flag.letter == 'J';
    try {
      if (flag.read != nullptr) flag.read(value.value_or(""), request_);
    } catch (const BadValue& bad) {
      fail(fmt::format("{} cannot be {}", spelt, excerpt(value.value_or(""))), bad.remedy);
    }
  }

  // What sbatch itself refuses before it asks slurmctld.
  void check_together() const {
    if ((request_.mem ? 1 : 0) + (request_.mem_per_cpu ? 1 : 0) + (request_.mem_per_gpu ? 1 : 0) >
        1) {
      fail("--mem, --mem-per-cpu and --mem-per-gpu exclude each other", "keep one of them");
    }
    if (request_.cpus_per_gpu && request_.cpus_per_task) {
      fail("--cpus-per-gpu and --cpus-per-task exclude each other", "keep one of them");
    }
    for (const Dependency& dependency : request_.dependencies) {
      if (dependency.kind == "singleton" && has_job_name_) {
        fail("--dependency=singleton with --job-name is not modelled",
             "use afterany with the earlier job's id");
      }
    }
    try {
      check_total_size(request_);
    } catch (const BadValue& bad) {
      fail("the job is too large", bad.remedy);
    }
  }

  const std::vector<std::string>& words_;
  const std::string& file_;
  int line_;
  std::size_t next_ = 0;
  bool has_job_name_ = false;
  Request request_;
};

// As a shell splits and unquotes, with nothing expanded. None if a quote is left open.
std::optional<std::vector<std::string>> words_of(Text text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && trim({&letter, 1}).empty()) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes =
        letter == '\\' && at + 1 < text.size() &&
        (quote == 0 || (quote == '"' && (text[at + 1] == '"' || text[at + 1] == '\\')));
    if (escapes) {
      words.back() += text[++at];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) return std::nullopt;
  return words;
}

}  // namespace

Request parse_flags(const std::vector<std::string>& words, const std::string& file, int line) {
  return FlagReader(words, file, line).read();
}

Request parse_flags(std::string_view flags, const std::string& file, int line) {
  return parse_flags(Command::Sbatch, flags, file, line);
}

Request parse_flags(Command command, std::string_view flags, const std::string& file, int line) {
  if (flags.size() > kMaxFlagBytes) {
    throw InputError(file, line, fmt::format("the flags are longer than {} bytes", kMaxFlagBytes),
                     "shorten them");
  }
  const auto words = words_of(flags);
  if (!words) throw InputError(file, line, "a quote in the flags is not closed", "close it");
  Request request = command == Command::Qsub ? trace::parse_qsub(*words, file, line)
                                             : parse_flags(*words, file, line);
  request.command = command;
  return request;
}

}  // namespace sverify

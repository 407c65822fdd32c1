#include "formats/trace/qsub.h"

#include <fmt/format.h>

#include "formats/moab/lines.h"
#include "formats/moab/values.h"
#include "formats/trace/flag_values.h"
#include "model/diagnostic.h"

namespace sverify::trace {
namespace {

using moab::pieces;
using Text = std::string_view;

// Flags that have no bearing on when a job starts.
constexpr Text kIgnoredWithValue = "NoejmMSvdwkD";
constexpr Text kIgnoredAlone = "VzXf";
constexpr Text kWithValue = "lqAWr";

template <class Kind>
auto value_in(Text text, const Kind& kind) {
  auto value = kind.read(text);
  if (!value) throw BadValue{"write " + kind.expected()};
  return std::move(*value);
}

Megabytes megabytes_in(Text text) {
  const std::optional<Count> bytes = moab::bytes_in(text);
  if (!bytes || *bytes == 0) throw BadValue{"write a size such as 512mb or 4gb"};
  return ceil_div(*bytes, Count{1} << 20);
}

// "ppn=8:gpus=2:bigmem"
void read_node_shape(Text text, Request& request) {
  NameList features;
  for (const std::string& part : pieces(text, ":")) {
    const Text value = Text(part).substr(part.find('=') + 1);
    if (part.starts_with("ppn=")) {
      request.tasks_per_node = count_in(value, 1, kMaxPerNode);
    } else if (part.starts_with("gpus=")) {
      request.gres = {{"gpu", "", count_in(value, 1, kMaxPerNode)}};
    } else {
      features.push_back(value_in(part, moab::Name{}));
    }
  }
  if (!features.empty()) request.constraint = fmt::format("{}", fmt::join(features, "&"));
}

// "4:ppn=8", "n1:ppn=8+n2:ppn=8"
void read_nodes(Text text, Request& request) {
  std::optional<Text> shape;
  Count count = 0;
  request.nodelist.clear();
  for (const Text part : split(text, '+')) {
    const Text head = part.substr(0, part.find(':'));
    if (shape.value_or(part.substr(head.size())) != part.substr(head.size()))
      throw BadValue{"ask the same of every node: parts that differ are not modelled"};
    shape = part.substr(head.size());
    if (head.find_first_not_of("0123456789-") == Text::npos) {
      count += count_in(head, 1, kMaxCount);
    } else if (std::ranges::count(request.nodelist, head) > 0) {
      throw BadValue{"name each node once"};
    } else {
      request.nodelist.push_back(value_in(head, moab::Name{}));
      ++count;
    }
  }
  request.min_nodes = request.max_nodes = count_in(std::to_string(count), 1, kMaxCount);
  read_node_shape(shape.value_or(""), request);
}

class QsubReader {
 public:
  QsubReader(const std::string& file, int line) : file_(file), line_(line) {}

  Request read(const std::vector<std::string>& words) && {
    for (std::size_t next = 0; next < words.size(); ++next) {
      const std::string& word = words[next];
      if (word.size() < 2 || word[0] != '-')
        fail(excerpt(word) + " is not a flag", "give only the flags, without qsub or a script");
      const auto is_in = [&](Text letters) { return letters.find(word[1]) != Text::npos; };
      if (word == "-h") {
        request_.hold = true;
      } else if (word == "-n") {
        request_.exclusive = Exclusive::Node;
      } else if (is_in(kWithValue) || is_in(kIgnoredWithValue)) {
        if (word.size() == 2 && next + 1 == words.size())
          fail(word + " has no value", "give it one");
        read_flag(word[1], word.size() > 2 ? word.substr(2) : words[++next]);
      } else if (word.size() > 2 || !is_in(kIgnoredAlone)) {
        refuse("the flag " + excerpt(word));
      }
    }
    check_together();
    return std::move(request_);
  }

 private:
  [[noreturn]] void fail(std::string problem, std::string remedy) const {
    throw InputError(file_, line_, std::move(problem), std::move(remedy));
  }

  [[noreturn]] void refuse(const std::string& what) const {
    fail(what + " of qsub is not modelled",
         "use -q, -A, -r, -h, -n, -W group_list=, or -l with nodes, procs, walltime, mem, pmem, "
         "feature or qos");
  }

  void read_flag(char letter, const std::string& text) {
    const bool is_list = letter == 'l' || letter == 'W';
    for (const Text item : is_list ? split(text, ',') : std::vector<Text>{text}) {
      try {
        if (is_list) read_resource(item);
        if (letter == 'q')
          request_.partitions = {value_in(item.substr(0, item.find('@')), moab::Name{})};
        if (letter == 'A') request_.account = value_in(item, moab::Name{});
        if (letter == 'r') request_.requeue = value_in(item, moab::Switch{});
      } catch (const BadValue& bad) {
        fail(fmt::format("-{} cannot be {}", letter, excerpt(item)), bad.remedy);
      }
    }
  }

  // Moab's own resources may also come as `-W x=QOS:high`.
  void read_resource(Text item) {
    const bool is_extension = item.starts_with("x=");
    if (is_extension) item.remove_prefix(2);
    const std::size_t mark = item.find_first_of(is_extension ? ":=" : "=");
    if (mark == Text::npos) throw BadValue{"write NAME=VALUE"};
    const std::string name = lower(item.substr(0, mark));
    const Text value = item.substr(mark + 1);
    if (name == "nodes") {
      read_nodes(value, request_);
    } else if (name == "procs") {
      request_.tasks = count_in(value, 1, kMaxCount);
    } else if (name == "walltime") {
      request_.time = value_in(value, moab::Walltime{});
    } else if (name == "mem") {
      memory_ = megabytes_in(value);
    } else if (name == "pmem") {
      request_.mem_per_cpu = megabytes_in(value);
    } else if (name == "feature") {
      request_.constraint = fmt::format("{}", fmt::join(value_in(value, moab::Names{}), "&"));
    } else if (name == "qos") {
      request_.qos = value_in(value, moab::Name{});
    } else if (name == "group_list") {
      request_.group = value_in(value.substr(0, value.find('@')), moab::Name{});
    } else if (name == "naccesspolicy") {
      const moab::Choice<Exclusive> policies{{{"singlejob", Exclusive::Node},
                                              {"singleuser", Exclusive::User},
                                              {"shared", Exclusive::No}}};
      request_.exclusive = value_in(value, policies);
    } else {
      refuse("the resource " + excerpt(name));
    }
  }

  void check_together() {
    if (request_.tasks && request_.min_nodes)
      fail("nodes= together with procs= is not modelled", "keep one of them");
    const Count procs = request_.tasks.value_or(request_.min_nodes.value_or(1) *
                                                request_.tasks_per_node.value_or(1));
    if (procs > kMaxCount) fail("the job is too large", "ask for fewer processors");
    if (memory_)
      request_.mem_per_cpu = std::max(request_.mem_per_cpu.value_or(0), ceil_div(*memory_, procs));
  }

  const std::string& file_;
  int line_;
  Request request_{.command = Command::Qsub};
  std::optional<Megabytes> memory_;  // of the whole job
};

std::string nodes_text(const Request& request) {
  const Count nodes = request.min_nodes.value_or(std::max<Count>(1, std::ssize(request.nodelist)));
  const Count per_task = request.cpus_per_task.value_or(1);
  const Count tasks = request.tasks_per_node.value_or(ceil_div(request.tasks.value_or(1), nodes));
  std::string shape;
  if (request.tasks_per_node || tasks * per_task > 1)
    shape = fmt::format(":ppn={}", tasks * per_task);
  for (const GresRequest& gres : request.gres) shape += fmt::format(":gpus={}", gres.count);
  for (const std::string& feature : pieces(request.constraint, "&")) shape += ":" + feature;
  NameList parts;
  for (const std::string& name : request.nodelist) parts.push_back(name + shape);
  if (const Count rest = nodes - std::ssize(parts); rest > 0)
    parts.push_back(std::to_string(rest) + shape);
  return fmt::format("nodes={}", fmt::join(parts, "+"));
}

NameList resources_of(const Request& request) {
  NameList resources;
  if (request.min_nodes || request.tasks_per_node || request.cpus_per_task > 1 ||
      !request.nodelist.empty() || !request.gres.empty()) {
    resources.push_back(nodes_text(request));
  } else {
    if (request.tasks) resources.push_back(fmt::format("procs={}", *request.tasks));
    if (!request.constraint.empty())
      resources.push_back(
          fmt::format("feature={}", fmt::join(pieces(request.constraint, "&"), ":")));
  }
  if (const std::optional<Megabytes> memory = request.mem_per_cpu) {
    resources.push_back(*memory % 1024 == 0 ? fmt::format("pmem={}gb", *memory / 1024)
                                            : fmt::format("pmem={}mb", *memory));
  }
  if (request.time) resources.push_back("walltime=" + moab::Walltime::write(request.time));
  if (!request.qos.empty()) resources.push_back("qos=" + request.qos);
  if (request.exclusive != Exclusive::No) {
    resources.emplace_back(request.exclusive == Exclusive::Node ? "naccesspolicy=singlejob"
                                                                : "naccesspolicy=singleuser");
  }
  return resources;
}

}  // namespace

Request parse_qsub(const std::vector<std::string>& words, const std::string& file, int line) {
  return QsubReader(file, line).read(words);
}

std::vector<std::string> qsub_words(const Request& request) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  add("-q", request.partitions.empty() ? "" : request.partitions.front());
  add("-A", request.account);
  add("-W", request.group.empty() ? "" : "group_list=" + request.group);
  add("-l", moab::Names::write(resources_of(request)));
  if (request.requeue) add("-r", *request.requeue ? "y" : "n");
  if (request.hold) words.emplace_back("-h");
  return words;
}

}  // namespace sverify::trace

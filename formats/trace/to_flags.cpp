#include <fmt/core.h>

#include "formats/trace/qsub.h"
#include "formats/trace_file.h"
#include "model/duration.h"
#include "model/hostlist.h"

namespace sverify {
namespace {

std::string quoted_for_shell(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%=";
  if (word.find_first_not_of(kPlain) == std::string::npos) return word;
  std::string text = "'";
  for (const char letter : word)
    text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

template <class Item, class Spell>
std::string comma_list(const std::vector<Item>& items, Spell spell) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : ",") + spell(item);
  return text;
}

// Minutes while they are easy to read.
std::string spell_time(Minutes time) {
  return time <= 2 * kHour / kMinute ? std::to_string(time)
                                     : slurm_time(time >= kUnlimited ? kUnlimited : time * kMinute);
}

std::string spell_memory(Megabytes memory) {
  return memory > 0 && memory % 1024 == 0 ? fmt::format("{}G", memory / 1024)
                                          : std::to_string(memory);
}

std::string spell_typed(const GresRequest& gres) {
  return (gres.type.empty() ? "" : gres.type + ":") + std::to_string(gres.count);
}

std::string spell_array(const Request& request) {
  const std::vector<Count>& indices = request.array;
  std::string text;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    const Count step = first + 2 < indices.size() && indices[first + 1] - indices[first] ==
                                                         indices[first + 2] - indices[first + 1]
                           ? indices[first + 1] - indices[first]
                           : 1;
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + step) ++last;
    text += (text.empty() ? "" : ",") + std::to_string(indices[first]);
    if (last > first) text += fmt::format("-{}", indices[last]);
    if (step > 1) text += fmt::format(":{}", step);
  }
  return request.array_throttle > 0 && !text.empty()
             ? fmt::format("{}%{}", text, request.array_throttle)
             : text;
}

class FlagWriter {
 public:
  void flag(bool present, std::string_view spelt) {
    if (present) text_.append(text_.empty() ? "" : " ").append(spelt);
  }
  void value(std::string_view start, const std::string& value) {
    if (!value.empty()) flag(true, std::string(start) + quoted_for_shell(value));
  }
  template <class Value, class Spell>
  void value(std::string_view start, const std::optional<Value>& given, Spell spell) {
    if (given) value(start, spell(*given));
  }
  void count(std::string_view start, const std::optional<Count>& given) {
    if (given) value(start, std::to_string(*given));
  }
  std::string text() && { return std::move(text_); }

 private:
  std::string text_;
};

void write_size(const Request& request, FlagWriter& out) {
  if (request.min_nodes && request.max_nodes > request.min_nodes) {
    out.value("-N", fmt::format("{}-{}", *request.min_nodes, *request.max_nodes));
  } else {
    out.count("-N", request.min_nodes);
  }
  out.count("-n", request.tasks);
  out.count("--ntasks-per-node=", request.tasks_per_node);
  out.count("--ntasks-per-core=", request.tasks_per_core);
  out.count("-c", request.cpus_per_task);
  out.count("--mincpus=", request.min_cpus);
  out.count("--threads-per-core=", request.threads_per_core);
  out.value("--mem=", request.mem, spell_memory);
  out.value("--mem-per-cpu=", request.mem_per_cpu, spell_memory);
  out.value("--mem-per-gpu=", request.mem_per_gpu, spell_memory);
  out.value("--gres=", comma_list(request.gres, [](const GresRequest& gres) {
              return gres.name + ":" + spell_typed(gres);
            }));
  out.value("--gpus=", request.gpus, spell_typed);
  out.value("--gpus-per-task=", request.gpus_per_task, spell_typed);
  out.count("--cpus-per-gpu=", request.cpus_per_gpu);
  out.value("--gres-flags=", request.enforce_binding,
            [](bool binds) { return binds ? "enforce-binding" : "disable-binding"; });
  out.value("-L ", comma_list(request.licenses, [](const LicenseRequest& license) {
              return fmt::format("{}:{}", license.name, license.count);
            }));
}

void write_placement(const Request& request, FlagWriter& out) {
  out.value("-C ", request.constraint);
  if (!request.nodelist.empty()) out.value("-w ", compress_hostlist(request.nodelist));
  if (!request.exclude.empty()) out.value("-x ", compress_hostlist(request.exclude));
  out.flag(request.exclusive == Exclusive::Node, "--exclusive");
  out.flag(request.exclusive == Exclusive::User, "--exclusive=user");
  out.flag(request.exclusive == Exclusive::Mcs, "--exclusive=mcs");
  out.flag(request.oversubscribe, "--oversubscribe");
}

void write_timing(const Request& request, FlagWriter& out) {
  out.value("-t ", request.time, spell_time);
  out.value("--time-min=", request.time_min, spell_time);
  out.flag(request.requeue == true, "--requeue");
  out.flag(request.requeue == false, "--no-requeue");
  if (request.nice != 0) out.count("--nice=", request.nice);
  out.flag(request.hold, "--hold");
  if (request.begin_after > 0) out.count("--begin=now+", request.begin_after);
  out.value("-d ", comma_list(request.dependencies, [](const Dependency& one) {
              return one.kind == "singleton" ? one.kind : fmt::format("{}:{}", one.kind, one.job);
            }));
  out.value("--array=", spell_array(request));
}

}  // namespace

std::string_view to_string(Command command) {
  constexpr std::string_view kNames[] = {"sbatch", "srun", "salloc", "qsub"};
  return kNames[static_cast<int>(command)];
}

std::string to_flags(const Request& request) {
  FlagWriter out;
  if (request.command == Command::Qsub) {
    for (const std::string& word : trace::qsub_words(request)) out.value("", word);
    return std::move(out).text();
  }
  out.value("-p ", comma_list(request.partitions, [](const std::string& name) { return name; }));
  out.value("-A ", request.account);
  out.value("-q ", request.qos);
  out.value("--reservation=", request.reservation);
  write_size(request, out);
  write_placement(request, out);
  write_timing(request, out);
  return std::move(out).text();
}

}  // namespace sverify

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/trace_file.h"
#include "model/node_use.h"
#include "report/live/reports.h"
#include "report/live/sheet.h"
#include "report/live/words.h"
#include "report/show_table.h"

namespace sverify {
namespace {

using Layout = ShowTable::Layout;

constexpr std::size_t kMostRows = 30;
constexpr std::size_t kMostLeaks = 8;
constexpr Count kFewNodes = 16;

std::string gpus_text(const NodeRoom& node) {
  if (node.total.gpus == 0) return "";
  if (!node.gpus_known) return fmt::format("?/{}", node.total.gpus);
  std::vector<std::string> types;
  for (const GresRequest& entry : node.free_gpus) {
    if (!entry.type.empty()) types.push_back(entry.type);
  }
  return fmt::format("{}{}{}/{}", join(types, ","), types.empty() ? "" : " ", node.free.gpus,
                     node.total.gpus);
}

std::string totals_text(const Amounts& amounts, const Amounts& of, bool with_gpus) {
  std::vector<std::string> parts = {
      fmt::format("{} of {} CPUs", amounts.cpus, of.cpus),
      fmt::format("{} of {}", rough_memory(amounts.memory), rough_memory(of.memory))};
  if (with_gpus) parts.push_back(fmt::format("{} of {} GPUs", amounts.gpus, of.gpus));
  return listed(parts);
}

class FitPage {
 public:
  FitPage(const Cluster& cluster, const Room& room, bool all, const Style& style)
      : cluster_(cluster),
        site_(cluster.site),
        room_(room),
        all_(all),
        style_(style),
        sheet_(cluster, style) {}

  std::string text(const std::vector<std::string>& assumed) && {
    if (room_.answer) {
      add_job(*room_.answer);
    } else {
      add_totals();
    }
    if (!room_.answer && site_.node_count() > kFewNodes && site_.partitions.size() > 1)
      add_partitions();
    add_nodes();
    const std::size_t before = sheet_.text.size();
    add_stranded();
    add_unheld();
    sheet_.add_each("assumed", assumed);
    sheet_.add_each("not seen", unknowns_of(cluster_, nullptr));
    if (sheet_.text.size() == before) sheet_.text.pop_back();
    sheet_.add_source();
    return std::move(sheet_.text);
  }

 private:
  struct Sums {
    Amounts total, free, usable;
    Count idle = 0;

    void add(const NodeRoom& node) {
      total += node.total;
      Amounts sure = node.free;
      if (!node.gpus_known) sure.gpus = 0;
      free += sure;
      usable += {node.usable.cpus, node.usable.memory, std::min(node.usable.gpus, sure.gpus)};
      idle += node.usable == node.total ? 1 : 0;
    }
  };

  void add_totals() {
    Sums sums;
    for (const NodeRoom& node : room_.nodes) sums.add(node);
    const bool gpus = sums.total.gpus > 0;
    sheet_.headline(fmt::format("{} are free on {}; jobs could use {} CPUs{} of that",
                                totals_text(sums.free, sums.total, gpus),
                                plural(site_.node_count(), "node"), sums.usable.cpus,
                                gpus ? " and " + plural(sums.usable.gpus, "GPU") : ""));
  }

  void add_job(const JobAnswer& answer) {
    const LiveJob& job = cluster_.state.jobs[answer.job];
    const bool blind = !lists_all_jobs(cluster_.state);
    const bool now = answer.outlook == JobAnswer::Outlook::Now;
    if (now) {
      sheet_.headline("the job would start " + start_text(cluster_, answer) +
                      (blind ? ", unless the queue holds it back" : ""));
    } else {
      const bool never = answer.outlook == JobAnswer::Outlook::Never;
      sheet_.headline((never ? "the job would not run: " : "the job would wait: ") +
                      verdict_text(cluster_, answer));
    }
    sheet_.add("request", fmt::format("sbatch {}{}", to_flags(job.request),
                                      job.user.empty() ? "" : ", by " + job.user));
    if (!now) {
      sheet_.add_causes(answer);
      sheet_.add("start", start_text(cluster_, answer));
      sheet_.add_suggestions(answer);
    }
    sheet_.text += "\n";
  }

  void add_partitions() {
    ShowTable table({{"partition"},
                     {"idle nodes", Layout::Right},
                     {"usable CPUs", Layout::Right},
                     {"usable GPUs", Layout::Right}});
    std::vector<Sums> sums(site_.partitions.size());
    for (NodeId id = 0; id < site_.node_count(); ++id) {
      for (const PartitionId partition : site_.class_of(id).partitions)
        sums[partition].add(room_.nodes[id]);
    }
    for (PartitionId id = 0; id < std::ssize(sums); ++id) {
      const Sums& sum = sums[id];
      table.add({site_.partitions[id].name, fmt::format("{}/{}", sum.idle, site_.node_count(id)),
                 fmt::format("{}/{}", sum.usable.cpus, sum.total.cpus),
                 sum.total.gpus == 0 ? "" : fmt::format("{}/{}", sum.usable.gpus, sum.total.gpus)});
    }
    sheet_.text += table.text(style_, all_ ? sums.size() : kMostRows) + "\n";
  }

  std::string remark(NodeId id) const {
    const NodeRoom& node = room_.nodes[id];
    const Lack lack = room_.answer ? room_.answer->prospects.lacks[id] : node.lack;
    std::string words = lack_text(lack, node, room_.answer.has_value());
    if (lack != Lack::None) return words;
    if (room_.answer) {
      words = "fits";
    } else if (!node.note.empty()) {
      words = fmt::format("{} outside reservation {}", plural(node.usable.cpus, "CPU"), node.note);
    } else if (node.usable.cpus < node.free.cpus) {
      words = "memory for " + plural(node.usable.cpus, "CPU");
    }
    if (node.planned_for == kNone) return words;
    const std::string& label = cluster_.state.jobs[node.planned_for].label;
    return words + (words.empty() ? "" : "; ") +
           (node.planned_from == 0 ? fmt::format("job {} is about to start here", label)
                                   : fmt::format("planned for job {} from {}", label,
                                                 time_of(cluster_.state, node.planned_from)));
  }

  // Nodes with equal cells share a row. Past one screen, those with the most to offer come first.
  void add_nodes() {
    std::map<std::vector<std::string>, std::size_t> known;
    std::vector<std::pair<std::vector<std::string>, std::vector<NodeId>>> rows;
    for (NodeId id = 0; id < site_.node_count(); ++id) {
      const NodeRoom& node = room_.nodes[id];
      if (!all_ && room_.answer && room_.answer->prospects.lacks[id] == Lack::Unsuitable) continue;
      std::vector<std::string> cells = {
          "", fmt::format("{}/{}", node.free.cpus, node.total.cpus),
          rough_memory(node.free.memory) + "/" + rough_memory(node.total.memory), gpus_text(node),
          remark(id)};
      const std::size_t row =
          all_ ? rows.size() : known.try_emplace(cells, rows.size()).first->second;
      if (row == rows.size()) rows.emplace_back(std::move(cells), std::vector<NodeId>());
      rows[row].second.push_back(id);
    }
    if (rows.empty()) return;
    const auto worth = [&](const auto& row) {
      const NodeId id = row.second.front();
      const Amounts& usable = room_.nodes[id].usable;
      const bool fits = room_.answer && room_.answer->prospects.lacks[id] == Lack::None;
      return std::tuple(fits, usable.gpus, usable.cpus, row.second.size());
    };
    const std::size_t shown = all_ ? rows.size() : std::min(rows.size(), kMostRows);
    if (shown < rows.size())
      std::stable_sort(rows.begin(), rows.end(), [&](const auto& one, const auto& other) {
        return worth(one) > worth(other);
      });
    ShowTable table({{"nodes", Layout::Wrapped},
                     {"free CPUs", Layout::Right},
                     {"memory", Layout::Right},
                     {"GPUs", Layout::Right},
                     {"", Layout::Wrapped}});
    Count others = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      auto& [cells, nodes] = rows[row];
      if (row >= shown) {
        others += std::ssize(nodes);
        continue;
      }
      cells.front() = some_nodes(site_, nodes);
      table.add(std::move(cells));
    }
    sheet_.text += table.text(style_, shown);
    if (others > 0)
      sheet_.text +=
          style_.paint(Ink::Dim, fmt::format("  and {} with less to offer; --all lists each",
                                             plural(others, "node"))) +
          "\n";
    sheet_.text += "\n";
  }

  void add_stranded() {
    std::vector<std::string> lines;
    for (const Lack lack : {Lack::Cpus, Lack::Memory}) {
      std::vector<NodeId> nodes;
      Count gpus = 0;
      for (NodeId id = 0; id < site_.node_count(); ++id) {
        const NodeRoom& node = room_.nodes[id];
        if (node.lack != lack || node.stranded_gpus() == 0) continue;
        nodes.push_back(id);
        gpus += node.stranded_gpus();
      }
      if (gpus == 0) continue;
      lines.push_back(fmt::format("{} on {}, where no {} is left", plural(gpus, "free GPU"),
                                  some_nodes(site_, nodes), lack == Lack::Cpus ? "CPU" : "memory"));
    }
    sheet_.add_each("stranded", lines);
    sheet_.add_jobs("by", room_.stranders);
  }

  void add_unheld() {
    if (room_.unheld.empty()) return;
    const std::size_t shown =
        all_ ? room_.unheld.size() : std::min(room_.unheld.size(), kMostLeaks);
    std::vector<std::string> lines;
    for (std::size_t index = 0; index < shown; ++index) {
      const NodeShare& share = room_.unheld[index];
      lines.push_back(fmt::format("{} reports {} as allocated that no job holds",
                                  site_.nodes->names[share.node],
                                  amounts_text(share.cpus, share.memory, share.gres)));
    }
    if (shown < room_.unheld.size())
      lines.push_back("and so on, for " + plural(std::ssize(room_.unheld), "node"));
    lines.emplace_back(
        "a job that ended while the snapshot was taken explains that once; if it stays, tell an "
        "administrator");
    sheet_.add_each("no job", lines);
  }

  const Cluster& cluster_;
  const Site& site_;
  const Room& room_;
  const bool all_;
  const Style& style_;
  Sheet sheet_;
};

}  // namespace

std::string lack_text(Lack lack, const NodeRoom& node, bool for_job) {
  const std::string note = node.note.empty() || lack != node.lack ? "" : ": " + node.note;
  switch (lack) {
    case Lack::None:
      return "";
    case Lack::Unsuitable:
      return "does not suit the job";
    case Lack::Down:
      return "down or drained" + note;
    case Lack::Reserved:
      return lack == node.lack ? "reserved" + note : "reserved before the job would end";
    case Lack::Owned:
      return "kept by one user" + note;
    case Lack::NotEmpty:
      return "not empty";
    case Lack::Gres:
      if (!node.gpus_known) return "its GPUs in use are not shown";
      return node.total.gpus > 0 ? "too few free GPUs" : "too few free GRES";
    case Lack::Cpus:
      return for_job ? "too few free CPUs" : "no free CPU";
    case Lack::Memory:
      return for_job ? "too little free memory" : "no memory left";
    case Lack::Other:
      break;
  }
  return "what is free is not open to the job";
}

std::string fit_text(const Cluster& cluster, const Room& room,
                     const std::vector<std::string>& assumed, bool all, const Style& style) {
  return FitPage(cluster, room, all, style).text(assumed);
}

}  // namespace sverify

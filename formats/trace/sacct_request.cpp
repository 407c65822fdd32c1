// sacct keeps totals, not flags. The allocation is the better record: it shows --exclusive and the
// node count, which the request does not.
#include "formats/trace/sacct_request.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <map>

#include "formats/strings.h"
#include "formats/trace/flag_values.h"
#include "model/hostlist.h"

namespace sverify::trace {
namespace {

using Tres = std::map<std::string, Count>;

// "187.50G". A bare number is in the `base` unit: 0 for ones, 2 for megabytes.
Count amount_in(std::string_view text, int base, Count most) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, std::chars_format::fixed);
  const int power =
      stop == end ? base : static_cast<int>(std::string_view("kmgtp").find(lower(*stop)) + 1);
  value = std::ceil(std::ldexp(value, 10 * (power - base)));
  if (error != std::errc() || (stop != end && (power == 0 || stop + 1 != end)) ||
      !(value >= 0 && value <= static_cast<double>(most))) {
    throw BadValue{fmt::format("write amounts from 0 to {}, with an optional K, M, G or T", most)};
  }
  return static_cast<Count>(value);
}

Tres tres_in(std::string_view text) {
  Tres tres;
  for (const std::string& entry : names_in(text)) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos) throw BadValue{"write NAME=AMOUNT for each resource"};
    const std::string name = entry.substr(0, equals);
    const std::string amount = entry.substr(equals + 1);
    if (name == "mem") tres[name] = amount_in(amount, 2, kMaxMemory);
    if (name == "node") tres[name] = amount_in(amount, 0, kMaxNodes);
    if (name == "cpu" || name.starts_with("license/")) tres[name] = amount_in(amount, 0, kMaxCount);
    // These two are measurements of use.
    if (name.starts_with("gres/") && name != "gres/gpumem" && name != "gres/gpuutil")
      tres[name] = amount_in(amount, 0, Count{1} << 40);
  }
  return tres;
}

Count amount_of(const Tres& tres, const std::string& name) {
  const auto found = tres.find(name);
  return found == tres.end() ? 0 : found->second;
}

// The one type of this GRES that is listed, if there is just one.
std::string type_in(const Tres& tres, const std::string& name) {
  std::string type;
  for (const auto& [key, count] : tres) {
    if (!key.starts_with(name + ":")) continue;
    if (!type.empty()) return {};
    type = key.substr(name.size() + 1);
  }
  return type;
}

void add_gres(const Tres& held, const Tres& asked, Count nodes, Request& request) {
  Tres totals;
  for (const auto& [key, count] : held) {
    if (key.starts_with("license/")) request.licenses.push_back({key.substr(8), count});
    const std::string name = key.substr(0, key.find(':'));
    if (key.starts_with("gres/") && (key == name || !held.contains(name))) totals[name] += count;
  }
  for (const auto& [name, count] : totals) {
    const std::string type = type_in(asked, name);
    // A whole node comes with GRES that the job did not ask for.
    if (count == 0 || (!asked.empty() && !asked.contains(name) && type.empty())) continue;
    if (name == "gres/gpu" && count % nodes != 0) {
      request.gpus = {"gpu", type, count};
    } else {
      request.gres.push_back({name.substr(5), type, std::max<Count>(count / nodes, 1)});
    }
  }
}

// ReqMem is a total, or before 21.08 an amount per CPU or per node: "2Gc", "64Gn".
void add_requested_memory(std::string_view text, Tres& held, Request& request) {
  if (text.empty() || text.ends_with('?') || held.contains("mem")) return;
  if (text.ends_with('c') || text.ends_with('n')) {
    (text.back() == 'c' ? request.mem_per_cpu : request.mem) =
        amount_in(text.substr(0, text.size() - 1), 2, kMaxMemory);
  } else {
    held["mem"] = amount_in(text, 2, kMaxMemory);
  }
}

class RowReader {
 public:
  explicit RowReader(const SacctTable& row) : row_(row) {}

  Request read() && {
    request_.partitions = names_in(row_["partition"]);
    request_.account = lower(row_["account"]);
    request_.qos = lower(row_["qos"]);
    request_.reservation = row_["reservation"];
    request_.constraint = row_["constraints"];
    try {
      read_time_limit();
      read_size();
      check_total_size(request_);
      const std::string_view id = cell("jobid");
      if (const std::size_t open = id.find("_["); open != std::string_view::npos) {
        read_array(id.substr(open + 2, id.size() - open - 3), request_);
      }
    } catch (const BadValue& bad) {
      row_.fail(fmt::format("the {} column cannot be {}", column_, excerpt(row_[column_])),
                bad.remedy);
    }
    return std::move(request_);
  }

 private:
  std::string_view cell(const char* column) {
    column_ = column;
    return row_[column];
  }

  void read_time_limit() {
    const std::string_view limit = cell(row_.has("timelimit") ? "timelimit" : "timelimitraw");
    if (limit.empty() || same_word(limit, "Partition_Limit") || same_word(limit, "INVALID")) return;
    request_.time = minutes_in(limit);
  }

  void fill_in(Tres& held, const char* name, std::initializer_list<const char*> columns,
               Count most) {
    for (const char* column : columns) {
      if (amount_of(held, name) == 0 && !cell(column).empty())
        held[name] = amount_in(cell(column), 0, most);
    }
  }

  void read_size() {
    const Tres asked = tres_in(cell("reqtres"));
    Tres held = tres_in(cell("alloctres"));
    const bool was_placed = !held.empty() || asked.empty();
    if (held.empty()) held = asked;
    fill_in(held, "cpu", {"alloccpus", "ncpus", "reqcpus"}, kMaxCount);
    fill_in(held, "node", {"allocnodes", "nnodes", "reqnodes"}, kMaxNodes);
    add_requested_memory(cell("reqmem"), held, request_);

    const Count nodes = std::max<Count>(amount_of(held, "node"), 1);
    const Count cpus = std::max(amount_of(held, "cpu"), nodes);
    add_gres(held, asked, nodes, request_);
    // In a request, node=1 is only the least that -n could take.
    if (nodes > 1 || !request_.gres.empty() || cpus == 1 ||
        (was_placed && amount_of(held, "node") > 0)) {
      request_.min_nodes = request_.max_nodes = nodes;
    }
    request_.tasks = cpus;
    const Megabytes memory = amount_of(held, "mem");
    if (memory > 0 && request_.max_nodes == 1) {
      request_.mem = memory;
    } else if (memory > 0) {
      request_.mem_per_cpu = std::max<Megabytes>(memory / cpus, 1);
    }
  }

  const SacctTable& row_;
  const char* column_ = "jobid";
  Request request_;
};

}  // namespace

Request request_in(const SacctTable& row) { return RowReader(row).read(); }

}  // namespace sverify::trace

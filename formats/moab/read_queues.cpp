#include <fmt/core.h>

#include "formats/moab/qmgr.h"
#include "formats/moab/reading.h"

namespace sverify::moab {
namespace {

constexpr std::size_t kMaxQueues = 1'000;

struct Queue {
  Pair created;
  std::map<std::string, Pair> attributes;

  const Pair* find(const std::string& name) const {
    const auto found = attributes.find(name);
    return found == attributes.end() ? nullptr : &found->second;
  }
  bool routes() const {
    const Pair* type = find("queue_type");
    return type != nullptr && lower(type->value).starts_with('r');
  }
};

// Torque tests these when a job is submitted, or fills them in.
bool restricts_jobs(const Pair& pair) {
  const std::string& key = pair.key;
  if (key.starts_with("resources_default.")) return pair.value != "1" && pair.value != "1:ppn=1";
  if (key == "from_route_only" || key == "acl_user_enable") return Switch::read(pair.value) == true;
  return key.starts_with("resources_m") || key.starts_with("resources_available") ||
         key.starts_with("max_") || key == "default_node";
}

class QueueReader {
 public:
  explicit QueueReader(Reading& reading) : reading_(reading) {}

  void add(const QmgrCommand& command) {
    using enum QmgrCommand::Verb;
    const Pair& pair = command.attribute;
    if (command.queue.empty() && command.verb == Create) return;
    if (!command.queue.empty() && !queues_.contains(command.queue)) {
      if (order_.size() == kMaxQueues)
        reading_.problems.give_up(pair, "the site has more than 1000 queues", "check a part of it");
      order_.push_back(command.queue);
      queues_[command.queue].created = pair;
      queues_[command.queue].created.key = "queue " + command.queue;
    }
    auto& attributes = (command.queue.empty() ? server_ : queues_[command.queue]).attributes;
    if (command.verb == Unset) attributes.erase(pair.key);
    if (command.verb == Add && attributes.contains(pair.key)) {
      attributes[pair.key].value += "," + pair.value;
    } else if (command.verb == Set || command.verb == Add) {
      attributes[pair.key] = pair;
    }
  }

  void finish(const TextFile& file) {
    for (const std::string& name : order_) {
      if (!queues_[name].routes()) {
        make_partition(name, queues_[name]);
      } else {
        reading_.leave_out(queues_[name].created,
                           "it routes jobs; traces name an execution queue themselves");
      }
    }
    for (const auto& [key, pair] : server_.attributes) {
      if (!is_job_bound(key) && restricts_jobs(pair)) leave_out(pair);
    }
    if (reading_.site.partitions.empty()) {
      reading_.problems.error({.file = &file, .line = 1}, "Torque has no execution queue",
                              "save all that `qmgr -c 'print server'` prints");
    }
    choose_default();
  }

 private:
  void leave_out(const Pair& pair) {
    if (!pair.key.starts_with("max_") || pair.key.find("_run") == std::string::npos)
      return reading_.leave_out(pair, "Torque may refuse or change a job by it", true);
    if (pair.value != "0") reading_.leave_out_limit(pair, "a kind of limit on running jobs");
  }

  static bool is_job_bound(const std::string& key) {
    bool found = false;
    const Partition queue;
    const MoabCredential credential;
    each_job_bound(queue, credential,
                   [&](const char*, const char* name, const auto&...) { found |= key == name; });
    return found;
  }

  bool is_on(const Pair* pair) {
    return pair != nullptr && reading_.value(*pair, Switch{}, pair->value).value_or(false);
  }

  void make_partition(const std::string& name, Queue queue) {
    Partition partition{.name = name, .origin = queue.created.origin()};
    MoabCredential& credential = reading_.credential(CredentialKind::Class, name, queue.created);
    const auto take = [&](const std::string& key) {
      auto entry = queue.attributes.extract(key);
      return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
    };
    each_job_bound(partition, credential,
                   [&](const char*, const char* key, auto& setting, const auto& kind) {
                     const std::optional<Pair> own = take(key);
                     if (const Pair* pair = own ? &*own : server_.find(key))
                       reading_.set(setting, *pair, kind);
                   });
    // Maui reads these as attributes of the class.
    if (const auto pair = take("resources_max.ncpus");
        pair && !credential.max_procs_per_job.is_set())
      reading_.set(credential.max_procs_per_job, *pair, Number{1});
    if (const auto pair = take("priority")) reading_.set(credential.priority, *pair, kSigned);
    for (const bool per_user : {false, true}) {
      const auto pair = take(per_user ? "max_user_run" : "max_running");
      const Count most = pair ? reading_.value(*pair, Number{}, pair->value).value_or(0) : 0;
      if (pair && most > 0)
        set_throttle(credential, {Throttle::Of::Jobs, false, per_user, most, most, pair->origin()});
    }
    if (const auto pair = take("resources_default.neednodes"); pair && !Number{}.read(pair->value))
      reading_.set(reading_.class_nodes[name].features, *pair, Names{});
    if (const Pair* hosts = queue.find("acl_hosts"); hosts && !is_on(queue.find("acl_host_enable")))
      reading_.class_nodes[name].hosts = *hosts;
    if (const Pair* list = queue.find("acl_groups"); list && is_on(queue.find("acl_group_enable")))
      reading_.set(partition.allow_groups, *list, Names{});
    // A new queue is neither enabled nor started.
    for (const auto& [key, state] : {std::pair{"started", PartitionState::Down},
                                     std::pair{"enabled", PartitionState::Drain}}) {
      const Pair* pair = queue.find(key);
      if (!is_on(pair)) partition.state = (pair != nullptr ? *pair : queue.created).gives(state);
    }
    for (const auto& [key, pair] : queue.attributes) {
      if (restricts_jobs(pair)) leave_out(pair);
    }
    reading_.site.partitions.push_back(std::move(partition));
  }

  void choose_default() {
    const Pair* chosen = server_.find("default_queue");
    if (chosen == nullptr) return;
    Site& site = reading_.site;
    if (const PartitionId id = site.find_partition(chosen->value); id != kNone) {
      site.partitions[id].is_default = chosen->gives(true);
    } else if (!queues_.contains(chosen->value)) {
      reading_.problems.error(*chosen,
                              fmt::format("there is no queue {}", conf::excerpt(chosen->value)),
                              "save all that `qmgr -c 'print server'` prints");
    }
  }

  Reading& reading_;
  Queue server_;
  std::map<std::string, Queue> queues_;
  NameList order_;
};

}  // namespace

void read_queues(const std::vector<const TextFile*>& files, Reading& reading) {
  if (files.empty()) return;
  reading.settings.queues_known = true;
  QueueReader reader(reading);
  for (const TextFile* file : files) {
    for (const QmgrCommand& command : parse_qmgr(*file, reading.problems)) reader.add(command);
  }
  reader.finish(*files.front());
}

}  // namespace sverify::moab

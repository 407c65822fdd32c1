#include <set>
#include <utility>

#include "formats/moab/reading.h"

namespace sverify::moab {
namespace {

constexpr CredentialKind kClass = CredentialKind::Class;

constexpr std::size_t kMaxCredentials = 100'000;
constexpr std::size_t kMaxClasses = 1'000;

void read_throttle(const Pair& pair, Throttle throttle, MoabCredential& credential,
                   Reading& reading) {
  const std::size_t comma = pair.value.find(',');
  const auto amount = [&](const std::string& text) {
    return throttle.of == Throttle::Of::Walltime
               ? reading.value(pair, Duration{}, text)
               : reading.value(pair, Number{-1, kUnlimited / 1000}, text);
  };
  const std::optional<Count> soft = amount(pair.value.substr(0, comma));
  const std::optional<Count> hard = amount(pair.value.substr(comma + 1));
  if (!soft || !hard) return;
  // Maui stores a limit that is not set as 0.
  if ((*soft == 0 || *hard == 0) && !reading.settings.is_maui)
    reading.leave_out(pair, "a limit of 0 may stop every job; modelled as no limit");
  if (*soft == 0 && *hard == 0) return;
  if (throttle.of == Throttle::Of::ProcSeconds || throttle.of == Throttle::Of::Walltime)
    reading.leave_out(pair, "a limit on the time that jobs have left");
  throttle.hard = *hard > 0 ? *hard : kUnlimited;
  throttle.soft = *soft > 0 ? *soft : throttle.hard;
  throttle.origin = pair.origin();
  if (throttle.soft > throttle.hard)
    reading.problems.error(pair, conf::quote(pair) + " has a soft limit above its hard one",
                           "write SOFT,HARD");
  set_throttle(credential, throttle);
}

void read_flags(const Pair& pair, bool of_qos, MoabCredential& credential, Reading& reading) {
  for (const std::string& written : pieces(pair.value, ",:|")) {
    const std::string name = upper(written);
    const Flag* flag = std::ranges::find(kFlags, name, &Flag::name);
    if (flag != std::end(kFlags) && (of_qos || !flag->of_qos_only)) {
      credential.*flag->setting = pair.gives(true);
      reading.note_case(pair, written, name);
    } else if (name.starts_with("IGN")) {
      reading.leave_out_limit(pair, "the flag " + conf::excerpt(name) + " may override limits");
    } else {
      reading.leave_out(pair, "the flag " + conf::excerpt(name) + " may change who starts when");
    }
  }
}

// Moab also spells QFLAGS as FLAGS.
std::string list_of(const Origin& flag) {
  return flag->setting == "JOBFLAGS" ? "JOBFLAGS" : "QFLAGS";
}

// "10", "10+", "10-". A cap, "10^", keeps jobs from starting.
void read_target(const Pair& pair, MoabCredential& credential, Reading& reading) {
  std::string_view text = pair.value;
  if (text.ends_with('^')) return reading.leave_out(pair, "a cap on usage holds jobs back");
  const int side = text.ends_with('+') ? 1 : text.ends_with('-') ? -1 : 0;
  if (side != 0) text.remove_suffix(1);
  if (text.ends_with('%')) text.remove_suffix(1);
  if (const std::optional<double> target = reading.value(pair, Fraction{1e6}, text)) {
    credential.fairshare_target = pair.gives(*target);
    credential.fairshare_side = pair.gives(side);
  }
}

class CredentialReader {
 public:
  CredentialReader(const std::vector<Line>& lines, Reading& reading) : reading_(reading) {
    for (MoabCredential& queue : settings().named[kClass])
      of_torque_[queue.name] = std::exchange(queue.throttles, {});
    for (const Line& line : lines) {
      for (const Pair& word : line.words) {
        if (word.key != "QLIST" && word.key != "QDEF") continue;
        for (std::string& name : pieces(word.value, ",:&^")) granted_.insert(std::move(name));
      }
    }
  }

  void read(const Line& line, CredentialKind kind) {
    if (!Name::read(line.index)) {
      reading_.problems.error(line.whole, line.name + " needs a name in [ ]",
                              "write " + line.name + "[NAME] or " + line.name + "[DEFAULT]");
      return;
    }
    MoabCredential& credential = reading_.credential(kind, name_in(line, kind), line.whole);
    for (const Pair& word : line.words) {
      if (word.key.empty()) {
        reading_.problems.error(word, "'" + conf::excerpt(word.value) + "' is not ATTR=VALUE",
                                "write it with = and without spaces, as in MAXJOB=4");
        return;
      }
      if (!read_attribute(word, kind, credential)) consider_unmodelled(word, kind, reading_);
    }
  }

  void finish(const std::vector<Line>& lines) {
    make_classes();
    for (const Line& line : lines) {
      if (line.name != "SYSTEMMAXJOBWALLTIME" || line.whole.value == "-1") continue;
      reading_.set(longest_, line.whole, Walltime{});
    }
    for (Partition& queue : reading_.site.partitions) bound(queue);
    add_mentioned_qos();
    for (const CredentialKind kind : kCredentialKinds) {
      for (MoabCredential& credential : settings().named[kind])
        inherit(settings().defaults[kind], credential);
    }
    add_torques_throttles();
    list_qos();
  }

 private:
  struct Bounds {
    Partition queue;
    MoabCredential credential;
  };

  MoabSettings& settings() { return reading_.settings; }

  // `default` is a common name for a queue or a QOS, and is then not DEFAULT.
  const std::string& name_in(const Line& line, CredentialKind kind) {
    const std::string& written = line.written_index;
    if ((kind == kClass && of_torque_.contains(written)) ||
        (kind == CredentialKind::Qos && granted_.contains(written)))
      return written;
    reading_.note_case(line.whole, written, line.index);
    return line.index;
  }

  bool read_attribute(const Pair& pair, CredentialKind kind, MoabCredential& credential) {
    const std::string name = usual_name(pair.key);
    const bool is_qos = kind == CredentialKind::Qos;
    const bool qos_flags = is_qos && (name == "QFLAGS" || (name == "FLAGS" && !settings().is_maui));
    if (const std::optional<Throttle> throttle = throttle_named(name)) {
      read_throttle(pair, *throttle, credential, reading_);
    } else if (qos_flags || name == "JOBFLAGS") {
      read_flags(pair, qos_flags, credential, reading_);
    } else if (name == "FSTARGET") {
      read_target(pair, credential, reading_);
    } else if (kind == kClass && name == "HOSTLIST") {
      reading_.class_nodes[credential.name].hosts = pair;
    } else if (kind == kClass && name == "DEFAULT.FEATURES") {
      Pair bare = pair;
      std::ranges::replace_if(
          bare.value, [](char letter) { return letter == '[' || letter == ']'; }, ',');
      reading_.set(reading_.class_nodes[credential.name].features, bare, Names{});
    } else if (name == "QLIST" && pair.value.find_first_of("&^") != std::string::npos) {
      reading_.leave_out(pair, "a list that other credentials cannot add to", true);
      Pair bare = pair;
      std::erase_if(bare.value, [](char letter) { return letter == '&' || letter == '^'; });
      reading_.set(credential.qos_list, bare, Names{});
    } else {
      return read_plain(pair, name, kind, credential);
    }
    return true;
  }

  bool read_plain(const Pair& pair, const std::string& name, CredentialKind kind,
                  MoabCredential& credential) {
    bool known = false;
    const auto take = [&](const std::string& key, auto& setting, const auto& values) {
      if (key != name) return;
      reading_.set(setting, pair, values);
      known = true;
    };
    each_attribute(credential, take);
    if (kind != kClass) return known;
    Bounds& bounds = bounds_[credential.name];
    each_job_bound(bounds.queue, bounds.credential,
                   [&](const char* key, const char*, auto& setting, const auto& values) {
                     take(key, setting, values);
                   });
    return known;
  }

  // Without Torque's queues, the classes that the file names stand for them.
  void make_classes() {
    Site& site = reading_.site;
    const std::vector<MoabCredential>& named = settings().named[kClass];
    if (named.size() > kMaxClasses) {
      throw InputError(named.back().origin->file, named.back().origin->line,
                       "the site has more than 1000 classes", "check a part of it");
    }
    if (settings().queues_known) return;
    for (const MoabCredential& entry : named)
      site.partitions.push_back({.name = entry.name, .origin = entry.origin});
    if (site.partitions.empty()) site.partitions.push_back({.name = "batch"});
    site.partitions[std::max(site.find_partition("batch"), 0)].is_default.value = true;
  }

  // Torque's bound and the scheduler's both hold. Torque fills in a default first.
  void bound(Partition& queue) {
    const Bounds& own = bounds_[queue.name];
    const Bounds& usual = bounds_["DEFAULT"];
    const auto either = [](const auto& first, const auto& second) {
      return first.is_set() ? first : second;
    };
    const auto lower_to = [](Setting<Count>& setting, const Setting<Count>& other) {
      if (*other < *setting) setting = other;
    };
    lower_to(queue.max_time, either(own.queue.max_time, usual.queue.max_time));
    lower_to(queue.max_time, longest_);
    lower_to(queue.max_nodes, either(own.queue.max_nodes, usual.queue.max_nodes));
    const Setting<Count> least = either(own.queue.min_nodes, usual.queue.min_nodes);
    if (*least > *queue.min_nodes) queue.min_nodes = least;
    queue.default_time =
        either(queue.default_time, either(own.queue.default_time, usual.queue.default_time));
    const Setting<Count> procs =
        either(own.credential.max_procs_per_job, usual.credential.max_procs_per_job);
    if (procs.is_set())
      lower_to(entry_for(kClass, queue.name, procs.origin).max_procs_per_job, procs);
  }

  MoabCredential& entry_for(CredentialKind kind, const std::string& name, const Origin& origin) {
    return reading_.credential(kind, name, {.made = origin});
  }

  void add_mentioned_qos() {
    std::map<std::string, Origin> mentioned;
    const auto mention = [&](const MoabCredential& credential) {
      for (const std::string& name : *credential.qos_list)
        mentioned.emplace(name, credential.qos_list.origin);
      if (credential.default_qos.is_set())
        mentioned.emplace(*credential.default_qos, credential.default_qos.origin);
    };
    for (const CredentialKind kind : kCredentialKinds) {
      mention(settings().defaults[kind]);
      std::ranges::for_each(settings().named[kind], mention);
    }
    for (const auto& [name, origin] : mentioned) entry_for(CredentialKind::Qos, name, origin);
  }

  void list_qos() {
    Accounting& accounting = reading_.site.accounting;
    const auto add = [&](const MoabCredential& qos) {
      accounting.qos.push_back({.name = qos.name, .origin = qos.origin, .priority = qos.priority});
    };
    accounting.qos.clear();
    add(settings().defaults[CredentialKind::Qos]);
    std::ranges::for_each(settings().named[CredentialKind::Qos], add);
    accounting.associations.front().qos.value = {"DEFAULT"};
  }

  static void inherit(const MoabCredential& usual, MoabCredential& credential) {
    const auto take = [&](auto member) {
      if (!(credential.*member).is_set()) credential.*member = usual.*member;
    };
    take(&MoabCredential::priority);
    take(&MoabCredential::fairshare_target);
    take(&MoabCredential::fairshare_side);
    take(&MoabCredential::qos_list);
    take(&MoabCredential::default_qos);
    take(&MoabCredential::default_account);
    // A list of flags is one setting, so the entry's own list replaces DEFAULT's.
    std::set<std::string> own_lists;
    for (const Flag& flag : kFlags) {
      if (const Origin& own = (credential.*flag.setting).origin) own_lists.insert(list_of(own));
    }
    for (const Flag& flag : kFlags) {
      const Origin& given = (usual.*flag.setting).origin;
      if (given && !own_lists.contains(list_of(given))) take(flag.setting);
    }
    for (const Throttle& throttle : usual.throttles) {
      const auto is_same = [&](const Throttle& own) { return own.same_kind(throttle); };
      if (std::ranges::none_of(credential.throttles, is_same))
        credential.throttles.push_back(throttle);
    }
  }

  // Torque's max_running and the scheduler's MAXJOB both hold.
  void add_torques_throttles() {
    for (const auto& [name, throttles] : of_torque_) {
      MoabCredential& credential = entry_for(kClass, name, {});
      for (const Throttle& throttle : throttles) {
        const auto own = std::ranges::find_if(
            credential.throttles, [&](const Throttle& each) { return each.same_kind(throttle); });
        if (own == credential.throttles.end() || throttle.hard < own->soft) {
          set_throttle(credential, throttle);
        } else {
          own->hard = std::min(own->hard, throttle.hard);
        }
      }
    }
  }

  Reading& reading_;
  std::map<std::string, Bounds> bounds_;  // that CLASSCFG sets
  std::map<std::string, std::vector<Throttle>> of_torque_;
  std::set<std::string> granted_;  // the QOS in a QLIST or QDEF
  Setting<Minutes> longest_{kUnlimited};
};

}  // namespace

MoabCredential& Reading::credential(CredentialKind kind, const std::string& name, const Pair& at) {
  MoabCredential* credential = &settings.defaults[kind];
  if (name != "DEFAULT") {
    std::vector<MoabCredential>& named = settings.named[kind];
    const auto [place, is_new] = places_.try_emplace({kind, name}, named.size());
    if (is_new && at.file != nullptr && places_.size() > kMaxCredentials)
      problems.give_up(at, "the site has more than 100000 credentials", "check a part of it");
    if (is_new) named.push_back({.name = name});
    credential = &named[place->second];
  }
  if (!credential->origin) credential->origin = at.origin();
  return *credential;
}

void set_throttle(MoabCredential& credential, Throttle throttle) {
  std::erase_if(credential.throttles, [&](const Throttle& old) { return old.same_kind(throttle); });
  credential.throttles.push_back(std::move(throttle));
}

void read_credentials(const std::vector<Line>& lines, Reading& reading) {
  CredentialReader reader(lines, reading);
  std::set<std::string> warned;
  for (const Line& line : lines) {
    const std::optional<CredentialKind> kind = kind_configured_by(line.name);
    if (!kind) continue;
    reader.read(line, *kind);
    if (kind == kClass && reading.settings.queues_known && line.index != "DEFAULT" &&
        reading.site.find_partition(line.index) == kNone && warned.insert(line.index).second) {
      reading.problems.warn(line.whole,
                            "Torque has no execution queue " + conf::excerpt(line.index) +
                                ", so no job is in this class",
                            "check its name, or save `qmgr -c 'print server'` again");
    }
  }
  reader.finish(lines);
}

}  // namespace sverify::moab

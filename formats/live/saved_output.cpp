#include "formats/live/saved_output.h"

#include <filesystem>
#include <fstream>

#include "formats/accounting_reader.h"
#include "formats/conf/folder.h"
#include "formats/live/job_listing.h"
#include "formats/live/json_output.h"
#include "formats/live/pasted.h"
#include "formats/live/records.h"
#include "formats/live/words.h"
#include "formats/strings.h"

namespace sverify::live {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxQueueBytes = std::size_t{512} << 20;
constexpr const char* kCommandList = "sacctmgr.txt";

bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return holds(text, part); });
}

bool has_records(const TextFile& file) {
  return holds_any(file.bytes, {"CPUTot=", "TotalNodes=", "SLURM_VERSION", "BOOT_TIME",
                                "ReservationName=", "No reservations in the system",
                                "LicenseName=", "No licenses configured"});
}

bool is_named_for_jobs(std::string_view name) {
  return name.starts_with("squeue") || name.starts_with("sprio") ||
         (name.starts_with("scontrol") && holds(name, "job") && !holds(name, "node"));
}

bool is_named_for_accounting(std::string_view name) {
  return name.starts_with("sacctmgr") || name.starts_with("sshare") || holds(name, "assoc_mgr");
}

bool could_be_output(const std::string& name) {
  if (name.starts_with('.') || name.ends_with('~')) return false;
  for (const char* ending : {".orig", ".rej", ".bak", ".conf", ".yaml", ".md", ".html", ".py"}) {
    if (name.ends_with(ending)) return false;
  }
  const bool is_history = name.starts_with("sacct") && !name.starts_with("sacctmgr");
  return !is_history && (!name.ends_with(".sh") || name.starts_with("sacctmgr"));
}

// Line numbers stay as they are. `ranges` ascend.
TextFile without_lines(const TextFile& file, const std::vector<std::pair<int, int>>& ranges) {
  TextFile rest{file.path, file.name, {}};
  auto range = ranges.begin();
  std::string_view text = file.bytes;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    while (range != ranges.end() && range->second < number) ++range;
    if (range == ranges.end() || number < range->first) rest.bytes += line;
    rest.bytes += '\n';
  }
  return rest;
}

// -d gives the most, and without -o free text ends with its line.
int fullness(const TextFile* listing) {
  const std::string_view head = std::string_view(listing->bytes).substr(0, 1 << 16);
  return (holds_any(head, {"CPU_IDs=", "DerivedExitCode="}) ? 2 : 0) +
         (holds(head, "  UserId=") ? 1 : 0);
}

}  // namespace

bool has_command_name(std::string_view name) {
  return name.starts_with("scontrol") || is_named_for_jobs(name) || is_named_for_accounting(name);
}

TextFile read_saved_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error || size <= kMaxFileBytes || size > kMaxQueueBytes) return read_text_file(path);
  TextFile file{path, path, std::string(size, '\0')};
  if (!std::ifstream(path, std::ios::binary).read(file.bytes.data(), std::ssize(file.bytes)))
    throw InputError(path, 0, "cannot read the file", "check its permissions");
  return file;
}

void require_text(const TextFile& file) {
  constexpr std::size_t kSmall = 1 << 20;
  if (file.bytes.size() < kSmall || file.bytes.find('\0') != std::string::npos) lines_of(file);
}

std::vector<TextFile> read_saved_files(const std::string& folder, bool any_name) {
  std::vector<TextFile> files;
  for (const std::string& name : conf::Folder(folder).names()) {
    const bool is_named = has_command_name(name) || name == kManifestName;
    if (!could_be_output(name) || !(any_name || is_named)) continue;
    const std::string path = fs::path(folder) / name;
    const bool is_meant = is_named || name.ends_with(".txt");
    try {
      TextFile file = is_meant ? read_saved_file(path) : read_text_file(path);
      file.name = name;
      if (!is_meant || holds(std::string_view(file.bytes).substr(0, 16), {"\0", 1})) lines_of(file);
      files.push_back(std::move(file));
    } catch (const InputError&) {
      if (is_meant) throw;
    }
  }
  return files;
}

SavedOutput::SavedOutput(std::vector<TextFile> files) {
  std::vector<const TextFile*> documents;
  for (TextFile& given : files) {
    restore_pasted(given.bytes);
    const TextFile& file = files_.emplace_back(std::move(given));
    if (is_manifest(file)) {
      manifest = read_manifest(file);
    } else if (!is_named_for_accounting(file.name) && json_kind(file)) {
      documents.push_back(&file);
    } else {
      sort(file);
    }
  }
  std::ranges::stable_sort(listings, std::greater(), fullness);
  // The command list comes last, since its commands change what the other files describe.
  std::ranges::stable_partition(accounting,
                                [](const TextFile* file) { return file->name != kCommandList; });
  for (const TextFile* document : documents) add_json(*document);
}

void SavedOutput::sort(const TextFile& file) {
  const std::string name = fs::path(file.name).filename();
  if (is_named_for_accounting(name)) {
    if (name == kCommandList || is_accounting(file)) accounting.push_back(&file);
    return;
  }
  if (name.ends_with(".json")) return;
  const bool has_listing = !name.starts_with("squeue") && lists_jobs(file);
  if (has_listing) listings.push_back(&file);
  if (has_listing && is_named_for_jobs(name)) return;

  std::vector<std::pair<int, int>> ranges;
  const TextFile* rest = &file;
  if (has_listing) {
    scan_jobs(file, [&](const JobFields& job) { ranges.emplace_back(job.line, job.last_line); });
    rest = &files_.emplace_back(without_lines(file, ranges));
  }
  std::vector<std::pair<int, int>> rows;
  for (QueueTable& table : queue_tables(*rest)) {
    if (!table.rows.empty())
      rows.emplace_back(table.rows.front().line, table.rows.back().last_line);
    tables.push_back(std::move(table));
  }
  if (is_named_for_jobs(name)) return;
  if (!rows.empty()) rest = &files_.emplace_back(without_lines(*rest, rows));
  if (has_records(*rest)) {
    records.push_back(rest);
  } else if (ranges.empty() && rows.empty() && !trim(file.bytes).starts_with('{') &&
             is_accounting(file)) {
    accounting.push_back(&file);
  }
}

// Text says more, and is read faster.
void SavedOutput::add_json(const TextFile& file) {
  constexpr std::string_view kMarks[] = {
      "", "CPUTot=", "TotalNodes=", "ReservationName=", "LicenseName="};
  const JsonKind kind = *json_kind(file);
  const bool of_jobs = kind == JsonKind::Jobs;
  const bool has_text = of_jobs                          ? !listings.empty()
                        : kind == JsonKind::Reservations ? list_reservations()
                                                         : mention(kMarks[static_cast<int>(kind)]);
  if (has_text) return;
  (of_jobs ? listings : records).push_back(&files_.emplace_back(json_as_text(file, kind, date())));
}

void SavedOutput::free_listings() {
  for (TextFile& file : files_) {
    if (std::erase(listings, &file) > 0) std::string().swap(file.bytes);
  }
}

bool SavedOutput::mention(std::string_view text) const {
  return std::ranges::any_of(records,
                             [&](const TextFile* file) { return holds(file->bytes, text); });
}

// A reserved node shows a ReservationName too.
bool SavedOutput::list_reservations() const {
  bool found = mention("No reservations");
  for (const TextFile* file : records) {
    for_each_record(*file, "ReservationName",
                    [&](const Record& record) { found = found || record.has("StartTime"); });
  }
  return found;
}

std::string_view SavedOutput::setting(std::string_view key) const {
  for (const TextFile* file : records) {
    const std::size_t at = file->bytes.find(std::string(key) + ' ');
    if (at != std::string::npos)
      return trim(after(before(std::string_view(file->bytes).substr(at), "\n"), '='));
  }
  return {};
}

Seconds SavedOutput::date() const {
  constexpr std::string_view kDated = "data as of ";
  for (const TextFile* file : records) {
    const std::size_t at = file->bytes.find(kDated);
    if (at != std::string::npos) return moment_in(file->bytes.substr(at + kDated.size(), 19));
  }
  return kNever;
}

}  // namespace sverify::live

#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/live/manifest.h"
#include "formats/live/queue_tables.h"
#include "formats/text_file.h"

namespace sverify::live {

// The files of a snapshot, by what they hold. One file can hold the output of several commands.
class SavedOutput {
 public:
  // Throws InputError.
  explicit SavedOutput(std::vector<TextFile> files);
  SavedOutput(const SavedOutput&) = delete;
  SavedOutput& operator=(const SavedOutput&) = delete;

  // Settings, nodes, partitions, reservations and licences. Whatever a file says of jobs is
  // blanked, so that no job's name passes for one of these.
  std::vector<const TextFile*> records;
  std::vector<const TextFile*> accounting;
  std::vector<const TextFile*> listings;  // of `scontrol show job`, the fullest first
  std::vector<QueueTable> tables;
  std::optional<Manifest> manifest;

  // Once they are read: they are most of a large snapshot.
  void free_listings();

  // Whether any of `records` has this text.
  bool mention(std::string_view text) const;
  // Also if they say that there are none.
  bool list_reservations() const;
  // A setting that the site does not keep. Empty if it was not saved.
  std::string_view setting(std::string_view key) const;
  // That of `scontrol show config`; kNever without it.
  Seconds date() const;

 private:
  void sort(const TextFile& file);
  void add_json(const TextFile& file);

  std::deque<TextFile> files_;
};

// The files in `folder` that could be Slurm's output; unless `any_name`, only those that are named
// after a command. Throws InputError.
std::vector<TextFile> read_saved_files(const std::string& folder, bool any_name);
// As read_text_file, with room for the jobs of the largest queue.
TextFile read_saved_file(const std::string& path);
// Throws InputError, as lines_of does, but without splitting a large file.
void require_text(const TextFile& file);
// Whether it is named after the command that printed it.
bool has_command_name(std::string_view name);

}  // namespace sverify::live

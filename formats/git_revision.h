#pragma once

#include <optional>
#include <string>

namespace sverify {

// The files of `git:REV[:PATH]` in a temporary folder, which goes with this object.
class GitRevision {
 public:
  static bool is_named_by(const std::string& operand) { return operand.starts_with("git:"); }

  // PATH counts from the current folder, or else from the top of the repository. Without one it is
  // `usual_path`. Throws InputError.
  GitRevision(const std::string& operand, const std::string& usual_path);
  ~GitRevision();
  GitRevision(const GitRevision&) = delete;
  GitRevision& operator=(const GitRevision&) = delete;

  const std::string& path() const { return path_; }
  // The revision's copy of a file or folder of the checkout, if it has one.
  std::optional<std::string> copy_of(const std::string& path) const;
  // What a user calls a path inside the temporary folder: "REV:etc/slurm.conf".
  std::string shown(const std::string& path) const;
  // The reverse of copy_of.
  std::string in_checkout(const std::string& path) const;

 private:
  void unpack(const std::string& operand, const std::string& wanted);
  std::string tree() const { return folder_ + "/tree/"; }
  std::optional<std::string> from_top(const std::string& path) const;

  std::string revision_;
  std::string top_;  // of the checkout
  std::string folder_;
  std::string path_;
};

}  // namespace sverify

#pragma once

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
  // What a user calls a path inside the temporary folder: "REV:etc/slurm.conf".
  std::string shown(const std::string& path) const;

 private:
  void unpack(const std::string& operand, const std::string& wanted);

  std::string revision_;
  std::string folder_;
  std::string path_;
};

}  // namespace sverify

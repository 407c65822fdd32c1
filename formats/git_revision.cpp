#include "formats/git_revision.h"

#include <cstdlib>
#include <filesystem>

#include "formats/process.h"
#include "formats/strings.h"
#include "model/diagnostic.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

std::string output_of(const std::vector<std::string>& command, const std::string& operand,
                      const std::string& remedy) {
  const ProcessResult result = run_process(command);
  if (result.status != 0)
    throw InputError(operand, 0, std::string(trim(split(result.errors, '\n').front())), remedy);
  return std::string(trim(result.output));
}

}  // namespace

GitRevision::GitRevision(const std::string& operand, const std::string& usual_path) {
  const std::string rest = operand.substr(operand.find(':') + 1);
  const std::size_t colon = rest.find(':');
  revision_ = rest.substr(0, colon);
  if (revision_.empty() || revision_.starts_with('-'))
    throw InputError(operand, 0, "this names no revision",
                     "write git:REV or git:REV:PATH, such as git:HEAD");
  folder_ = (fs::temp_directory_path() / "sverify-XXXXXX").string();
  if (mkdtemp(folder_.data()) == nullptr)
    throw InputError(folder_, 0, "cannot make a temporary folder", "check TMPDIR");
  try {
    unpack(operand, colon == std::string::npos ? usual_path : rest.substr(colon + 1));
  } catch (...) {
    fs::remove_all(folder_);
    throw;
  }
}

GitRevision::~GitRevision() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

// The whole tree, since an Include may reach outside the site's folder.
void GitRevision::unpack(const std::string& operand, const std::string& wanted) {
  const fs::path top =
      output_of({"git", "rev-parse", "--show-toplevel"}, operand, "run this inside the repository");
  const std::string archive = folder_ + "/tree.tar";
  const fs::path tree = folder_ + "/tree";
  fs::create_directory(tree);
  output_of({"git", "-C", top, "archive", "-o", archive, revision_}, operand,
            "name a commit that this clone has");
  output_of({"tar", "-xf", archive, "-C", tree}, operand, "check that TMPDIR has room");

  for (const fs::path& inside : {fs::weakly_canonical(fs::absolute(wanted)).lexically_relative(top),
                                 fs::path(wanted).lexically_normal()}) {
    if (inside.is_absolute() || inside.empty() || *inside.begin() == ".." ||
        !fs::exists(tree / inside))
      continue;
    path_ = (tree / inside).lexically_normal();
    return;
  }
  throw InputError(operand, 0, "'" + wanted + "' is not in that revision",
                   "give its path there as git:REV:PATH");
}

std::string GitRevision::shown(const std::string& path) const {
  const std::string tree = folder_ + "/tree";
  if (!path.starts_with(tree)) return path;
  return revision_ + ":" + path.substr(std::min(path.size(), tree.size() + 1));
}

}  // namespace sverify

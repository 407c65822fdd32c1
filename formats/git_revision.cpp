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
  folder_ = fs::absolute(fs::temp_directory_path() / "sverify-XXXXXX").lexically_normal();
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

// The whole tree, since an Include may reach outside the site's folder. It goes through an index of
// its own, because `git archive` leaves out the files that are marked export-ignore.
void GitRevision::unpack(const std::string& operand, const std::string& wanted) {
  top_ =
      output_of({"git", "rev-parse", "--show-toplevel"}, operand, "run this inside the repository");
  const auto git = [&](std::vector<std::string> words, const std::string& remedy) {
    words.insert(words.begin(), {"env", "GIT_INDEX_FILE=" + folder_ + "/index", "git", "-C", top_,
                                 "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"});
    output_of(words, operand, remedy);
  };
  git({"read-tree", revision_}, "name a commit that this clone has");
  git({"checkout-index", "--all", "--prefix=" + tree()}, "check that TMPDIR has room");

  std::optional<std::string> found = copy_of(wanted);
  if (!found) found = from_top(wanted);
  if (!found)
    throw InputError(operand, 0, "'" + wanted + "' is not in that revision",
                     "give its path there as git:REV:PATH");
  path_ = *found;
}

std::optional<std::string> GitRevision::from_top(const std::string& path) const {
  const fs::path inside = fs::path(path).lexically_normal();
  std::error_code error;
  if (inside.is_absolute() || inside.empty() || *inside.begin() == ".." ||
      !fs::exists(tree() / inside, error))
    return std::nullopt;
  return (tree() / inside).lexically_normal();
}

std::optional<std::string> GitRevision::copy_of(const std::string& path) const {
  std::error_code error;
  return from_top(fs::weakly_canonical(fs::absolute(path, error), error).lexically_relative(top_));
}

std::string GitRevision::shown(const std::string& path) const {
  return path.starts_with(tree()) ? revision_ + ":" + path.substr(tree().size())
         : path + "/" == tree()   ? revision_ + ":"
                                  : path;
}

std::string GitRevision::in_checkout(const std::string& path) const {
  const std::string name = shown(path);
  return name == path ? path : top_ + "/" + name.substr(revision_.size() + 1);
}

}  // namespace sverify

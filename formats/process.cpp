#include "formats/process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "model/diagnostic.h"
#include "model/stop.h"

namespace sverify {
namespace {

// A file in memory: unlike a pipe it never blocks, and unlike a temporary file it leaves no trace.
class Stream {
 public:
  explicit Stream(std::string_view text = {}) : fd_(memfd_create("stream", MFD_CLOEXEC)) {
    require(pwrite(fd_, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { close(fd_); }

  int fd() const { return fd_; }
  std::string text() const {
    std::string text(lseek(fd_, 0, SEEK_END), '\0');
    require(pread(fd_, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()));
    return text;
  }

 private:
  static void require(bool done) {
    if (!done) throw std::system_error(errno, std::generic_category(), "a program's stream");
  }

  int fd_;
};

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input,
                          const ProcessOptions& options) {
  const std::vector<char*> words = pointers_to(command);
  std::vector<char*> environment;
  if (options.environment != nullptr) environment = pointers_to(*options.environment);

  const std::array<Stream, 3> streams{Stream(input), Stream(), Stream()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd].fd(), fd);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(),
                                 environment.empty() ? environ : environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError("", 0, fmt::format("cannot run {}: {}", command[0], std::strerror(error)),
                     "install it, or put its folder on PATH");
  }

  int status = 0;
  bool timed_out = false;
  const auto start = std::chrono::steady_clock::now();
  while (waitpid(child, &status, WNOHANG) == 0) {
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    timed_out = waited.count() > static_cast<double>(options.timeout);
    if (must_stop() || timed_out) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  stop_point();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          streams[STDOUT_FILENO].text(), streams[STDERR_FILENO].text(), timed_out};
}

}  // namespace sverify

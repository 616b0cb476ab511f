// The files of a git revision, from `git cat-file`, which answers for as long as they are in use.

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <optional>
#include <system_error>

#include "core/text.hpp"
#include "source/files.hpp"

namespace roux {

namespace {

/// A socket joins its input and output to us, since writing to a closed pipe would raise a signal in the host.
class GitProcess {
 public:
  GitProcess(const std::string& folder, std::vector<std::string> words) {
    words.insert(words.begin(), {"git", "-C", folder});
    std::vector<char*> argv(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_run(errno);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    const int code = posix_spawnp(&child_, "git", &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (code == 0) return;
    close(socket_);
    fail_to_run(code);
  }
  GitProcess(const GitProcess&) = delete;
  GitProcess& operator=(const GitProcess&) = delete;
  ~GitProcess() {
    shutdown(socket_, SHUT_RDWR);
    close(socket_);
    while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  void send_line(const std::string& line) const {
    const std::string text = line + '\n';
    if (send(socket_, text.data(), text.size(), MSG_NOSIGNAL) != std::ssize(text)) fail_to_run(errno);
  }

  /// At the end of the output, these two give what is left.
  std::string take_line() {
    while (pending_.find('\n') == std::string::npos && receive()) {
    }
    return take_bytes(std::min(pending_.find('\n'), pending_.size()));
  }
  /// It also drops the line break after them.
  std::string take_bytes(std::size_t size) {
    while (pending_.size() <= size && receive()) {
    }
    std::string taken = pending_.substr(0, size);
    pending_.erase(0, size + 1);
    return taken;
  }

 private:
  [[noreturn]] static void fail_to_run(int code) {
    throw Error("cannot run git: " + std::generic_category().message(code));
  }

  bool receive() {
    std::array<char, 4096> buffer{};
    const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
    pending_.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return count > 0 || (count < 0 && errno == EINTR);
  }

  pid_t child_ = 0;
  int socket_ = -1;
  std::string pending_;
};

class GitFiles : public Files {
 public:
  GitFiles(std::string top, const std::string& folder, const std::string& revision) : top_(std::move(top)) {
    Diagnostic failure{.message = formatted("git has no revision `{}` here", revision), .position = {folder}};
    if (revision.empty() || revision.starts_with('-')) throw Error({failure});
    GitProcess lookup(folder, {"rev-parse", "--verify", "--quiet", revision + "^{tree}", "--show-prefix"});
    prefix_ = lookup.take_line();
    tree_ = lookup.take_line();
    if (tree_.empty() || tree_.find_first_not_of("0123456789abcdef") != std::string::npos) {
      if (prefix_.starts_with("fatal:")) failure.notes.push_back({{}, "git says: " + prefix_});
      throw Error({failure});
    }
    lookups_.emplace(folder, std::vector<std::string>{"cat-file", "--batch-check", "--follow-symlinks"});
    contents_.emplace(folder, std::vector<std::string>{"cat-file", "--batch"});
  }

  // A folder that is new since then has no entries.
  void list(const std::string& folder, const Visit& visit) const override {
    const Object tree = ask(folder, SIZE_MAX);
    // Each entry is a mode, a space, a name, a NUL and an id in binary.
    for (std::string_view rest = tree.type == "tree" ? std::string_view(tree.content) : ""; !rest.empty();) {
      const std::size_t space = rest.find(' ');
      const std::string_view mode = rest.substr(0, space);
      const std::string_view name = rest.substr(space + 1, rest.find('\0') - space - 1);
      if (mode == "160000" && !name.starts_with('.'))
        throw Error("this is a submodule, which --since does not read; use --before", {join_path(folder, name)});
      visit(name, mode == "40000" ? EntryType::folder : (mode == "120000" ? EntryType::link : EntryType::file));
      rest.remove_prefix(std::min(rest.find('\0') + 1 + tree_.size() / 2, rest.size()));
    }
  }

  std::string read(const std::string& path, std::size_t most_bytes) const override {
    Object blob = ask(path, most_bytes);
    if (blob.type != "blob") throw Error("git has no file here at this revision", {path});
    return std::move(blob.content);
  }

  bool is_file(const std::string& path) const override { return ask(path, 0).type == "blob"; }
  bool is_folder(const std::string& path) const override { return ask(path, 0).type == "tree"; }
  std::string identity(const std::string& path) const override { return ask(path, 0).id; }

 private:
  struct Object {
    std::string id;
    std::string type;  ///< Empty if there is no such object.
    std::size_t size = 0;
    std::string content = {};
  };

  /// With its content, unless `most_bytes` is 0.
  Object ask(const std::string& path, std::size_t most_bytes) const {
    if (path.find('\n') != std::string::npos) throw Error("git cannot be asked for a path with a line break", {path});
    const std::lock_guard lock(mutex_);
    const std::string inside = path.substr(std::min(join_path(top_, "").size(), path.size()));
    Object found = exchange(*lookups_, formatted("{}:{}{}", tree_, prefix_, inside), path);
    if (most_bytes == 0 || found.type.empty()) return found;
    refuse_if_larger(found.size, most_bytes, path);
    found.content = contents_->take_bytes(exchange(*contents_, found.id, path).size);
    return found;
  }

  static Object exchange(GitProcess& git, const std::string& command, const std::string& path) {
    git.send_line(command);
    const std::string header = git.take_line();
    if (header.ends_with(" missing")) return {};
    const auto words = split(header, " ");
    const auto size = plain_integer(words.back());
    if (!size || words.size() > 3) throw Error("git cannot read this revision: " + header, {path});
    if (words.size() == 3) return {std::string(words[0]), std::string(words[1]), static_cast<std::size_t>(*size)};
    // A link that cannot be followed, and where it leads.
    git.take_bytes(static_cast<std::size_t>(*size));
    if (words[0] == "symlink")
      throw Error("this link leaves the repository, so git cannot say what it held; use --before", {path});
    return {};
  }

  std::string top_;
  std::string prefix_;
  std::string tree_;
  mutable std::mutex mutex_;
  mutable std::optional<GitProcess> lookups_;
  mutable std::optional<GitProcess> contents_;
};

}  // namespace

std::shared_ptr<const Files> files_at_revision(const std::string& top, const std::string& folder,
                                               const std::string& revision) {
  return std::make_shared<GitFiles>(top, folder, revision);
}

}  // namespace roux

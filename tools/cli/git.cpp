#include "git.hpp"

#include <spawn.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include <set>
#include <system_error>
#include <utility>

namespace roux::cli {
namespace {

/// A child's input or output. Unlike a pipe it never fills up, so nothing can wait for ever.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = {}) : descriptor_(memfd_create("roux", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || pwrite(descriptor_, text.data(), text.size(), 0) != std::ssize(text)) fail();
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::string text() const {
    std::string text(static_cast<std::size_t>(std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0)), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) != std::ssize(text)) fail();
    return text;
  }

 private:
  [[noreturn]] static void fail() {
    throw Error("cannot exchange data with git: " + std::generic_category().message(errno));
  }

  int descriptor_;
};

/// Gives the text up to the separator, and drops both.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::string git(const std::string& folder, std::vector<std::string> words, const std::string& failure,
                std::string_view input = {}) {
  words.insert(words.begin(), {"git", "-C", folder});
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int code = posix_spawnp(&child, "git", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw Error("cannot run git: " + std::generic_category().message(code));
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) return out.text();
  const std::string said = errors.text();
  Diagnostic diagnostic{.message = failure, .position = {folder}};
  if (!said.empty()) diagnostic.notes.push_back({{}, "git says: " + said.substr(0, said.find('\n'))});
  throw Error({std::move(diagnostic)});
}

class TreeReader {
 public:
  TreeReader(std::string folder, const std::string& revision) : folder_(std::move(folder)) {
    const std::string failure = "git has no revision `" + revision + "` here";
    if (revision.empty() || revision.starts_with('-')) throw Error(failure);
    const std::string answer =
        git(folder_, {"rev-parse", "--verify", "--quiet", revision + "^{tree}", "--show-prefix"}, failure);
    std::string_view lines = answer;
    prefix_ = take_until(lines, '\n');
    top_ = take_until(lines, '\n');
  }

  /// Linked folders go after real ones, as on the disk, and each folder is read once.
  std::vector<FileText> read() {
    ask(top_ + ":" + prefix_, "");
    while (!questions_.empty()) fetch();
    return std::move(files_);
  }

 private:
  struct Question {
    std::string name;
    std::string path;
  };

  void ask(std::string name, std::string path) {
    if (name.find('\n') != std::string::npos) throw Error("git cannot be asked for a path with a line break", {path});
    questions_.push_back({std::move(name), std::move(path)});
  }

  void fetch() {
    const std::vector<Question> asked = std::exchange(questions_, {});
    std::string input;
    for (const Question& question : asked) input += question.name + '\n';
    const std::string output =
        git(folder_, {"cat-file", "--batch", "--follow-symlinks", "--buffer"}, "git cannot read this revision", input);
    std::string_view rest = output;
    for (const Question& question : asked) {
      std::string_view header = take_until(rest, '\n');
      // The folder may be new since then.
      if (header.ends_with(" missing")) continue;
      std::size_t size = 0;
      std::from_chars(header.data() + header.rfind(' ') + 1, header.data() + header.size(), size);
      const std::string_view content = rest.substr(0, size);
      rest.remove_prefix(std::min(size + 1, rest.size()));
      const std::string id(take_until(header, ' '));
      if (id == "symlink")
        throw Error("this link leaves the repository, so git cannot say what it held; use --before", {question.path});
      if (header.starts_with("blob ")) files_.push_back({question.path, std::string(content)});
      if (header.starts_with("tree ") && seen_.insert(id).second)
        list(id, question.path.empty() ? "" : question.path + '/');
    }
  }

  void list(const std::string& tree, const std::string& base) {
    const std::string listing =
        git(folder_, {"ls-tree", "-r", "-t", "-z", "--full-tree", tree}, "git cannot list this revision");
    std::vector<std::string> read_already;
    for (std::string_view rest = listing; !rest.empty();) {
      std::string_view entry = take_until(rest, '\0');
      const std::string_view mode = take_until(entry, ' ');
      const std::string_view type = take_until(entry, ' ');
      const std::string id(take_until(entry, '\t'));
      const std::string path = base + std::string(entry);
      const bool skipped =
          std::ranges::any_of(read_already, [&](const std::string& folder) { return path.starts_with(folder); });
      if (skipped || path.starts_with('.') || path.find("/.") != std::string::npos) continue;
      if (type == "commit") throw Error("this is a submodule, which --since does not read; use --before", {path});
      if (type == "tree") {
        if (!seen_.insert(id).second && !base.empty()) read_already.push_back(path + '/');
      } else if (mode == "120000") {
        ask(top_ + ":" + prefix_ + path, path);
      } else if (path.size() > 5 && strcasecmp(&path[path.size() - 5], ".toml") == 0) {
        ask(id, path);
      }
    }
  }

  std::string folder_;
  std::string prefix_;
  std::string top_;
  std::vector<Question> questions_;
  std::set<std::string> seen_;
  std::vector<FileText> files_;
};

}  // namespace

std::vector<FileText> toml_files_at(const std::string& folder, const std::string& revision) {
  return TreeReader(folder, revision).read();
}

}  // namespace roux::cli

#include "source/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <set>
#include <system_error>
#include <vector>

#include "core/diagnostics.hpp"
#include "core/limits.hpp"

namespace roux {
namespace {

[[noreturn]] void fail_to_read(const std::string& path, std::string_view what, int code) {
  throw Error(fmt::format("cannot read this {}: {}", what, std::generic_category().message(code)), {path});
}

[[noreturn]] void fail_too_large(const std::string& path) {
  throw Error(fmt::format("the file is larger than the limit of {} MiB", limits::file_bytes / limits::mebibyte),
              {path});
}

class OpenFile {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  explicit OpenFile(const std::string& path)
      : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) {
    if (descriptor_ < 0) fail_to_read(path, "file", errno);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  struct stat status() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail_to_read(path_, "file", errno);
    return status;
  }

  std::string read(std::size_t size) const {
    std::string text(size, '\0');
    std::size_t done = 0;
    while (done < size) {
      const ssize_t got = ::read(descriptor_, &text[done], size - done);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) fail_to_read(path_, "file", errno);
      done += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    }
    text.resize(done);
    return text;
  }

 private:
  const std::string& path_;
  int descriptor_;
};

class Walk {
 public:
  Walk(bool recursive, const std::function<void(std::string)>& found) : recursive_(recursive), found_(found) {}

  /// Real folders go before linked ones, and those in order, so that a file's path never depends on the disk's order.
  void run(const std::string& top) {
    folders_.push_back(top);
    while (!folders_.empty() || !linked_.empty()) {
      if (folders_.empty()) folders_.push_back(std::move(linked_.extract(linked_.begin()).value()));
      const std::string folder = std::move(folders_.back());
      folders_.pop_back();
      visit(folder);
    }
  }

 private:
  void visit(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    struct stat status {};
    if (!listing || fstat(dirfd(listing.get()), &status) != 0) fail_to_read(folder, "folder", errno);
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
      if (entry == nullptr) break;
      if (++entries_ > limits::entries_in_root) {
        throw Error(fmt::format("this root has more than the limit of {} files", limits::entries_in_root), {folder});
      }
      if (entry->d_name[0] != '.') sort_out(folder, entry->d_name, entry->d_type);
    }
    if (errno != 0) fail_to_read(folder, "folder", errno);
  }

  void sort_out(const std::string& folder, std::string_view name, unsigned char type) {
    const bool is_toml = name.ends_with(".toml");
    if (!is_toml && (type == DT_REG || !recursive_)) return;
    std::string path = join_path(folder, name);
    if (type == DT_DIR) {
      if (recursive_) folders_.push_back(std::move(path));
    } else if ((type == DT_LNK || type == DT_UNKNOWN) && is_folder(path)) {
      if (recursive_) linked_.insert(std::move(path));
    } else if (is_toml) {
      found_(std::move(path));
    }
  }

  bool recursive_;
  const std::function<void(std::string)>& found_;
  std::vector<std::string> folders_;
  std::set<std::string> linked_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::size_t entries_ = 0;
};

}  // namespace

std::string read_file(const std::string& path) {
  if (path.find('\0') != std::string::npos) fail_to_read(path, "file", ENOENT);
  for (int attempt = 0; attempt < 3; ++attempt) {
    const OpenFile file(path);
    const struct stat before = file.status();
    if (!S_ISREG(before.st_mode)) throw Error("this is not a regular file", {path});
    const auto size = static_cast<std::size_t>(before.st_size);
    if (size > limits::file_bytes) fail_too_large(path);
    std::string text = file.read(size);
    const struct stat after = file.status();
    const bool unchanged = after.st_size == before.st_size && after.st_mtim.tv_sec == before.st_mtim.tv_sec &&
                           after.st_mtim.tv_nsec == before.st_mtim.tv_nsec;
    if (unchanged && text.size() == size) return text;
  }
  throw Error("the file keeps changing while it is read", {path});
}

void prepare_text(Source& source) {
  std::string& text = source.text;
  if (text.size() > limits::file_bytes) fail_too_large(source.path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 4) {
    throw Error("the file is UTF-16 or UTF-32; save it as UTF-8", {source.path, 1, 1});
  }
  if (is_utf8(text)) return;
  std::uint32_t number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    if (!is_utf8(line)) fail({&source, number, 1}, "this line is not UTF-8; save the file as UTF-8");
  }
}

void find_toml_files(const std::string& folder, bool recursive, const std::function<void(std::string)>& found) {
  Walk(recursive, found).run(folder);
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : "";
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  if (folder != ".") path.append(folder).append(folder.ends_with('/') ? "" : "/");
  path.append(name);
  return path;
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string_view stem_of(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.substr(0, name.rfind('.'));
}

}  // namespace roux

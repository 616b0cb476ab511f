#include "source/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <set>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "core/diagnostics.hpp"
#include "core/limits.hpp"
#include "source/listings.hpp"

namespace roux {
namespace {

[[noreturn]] void fail_too_large(const std::string& path, std::size_t most_bytes) {
  throw Error(fmt::format("the file is larger than the limit of {} MiB", most_bytes / limits::mebibyte), {path});
}

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  explicit Descriptor(const std::string& path, int flags = 0)
      : path_(path), what_(flags == O_DIRECTORY ? "folder" : "file") {
    if (path.find('\0') != std::string::npos) fail(ENOENT);
    descriptor_ = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY | flags);
    if (descriptor_ < 0) fail(errno);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(descriptor_); }

  struct stat status() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail(errno);
    return status;
  }

  /// A folder's entries that are not hidden, as Listings has them. It stops once there are more than the limit.
  std::string list() const {
    std::string entries;
    alignas(dirent64) std::array<char, 8192> buffer;  // NOLINT(cppcoreguidelines-init-variables): the kernel fills it
    for (std::size_t count = 0; count <= limits::entries_in_root;) {
      const ssize_t size = getdents64(descriptor_, buffer.data(), buffer.size());
      if (size < 0) fail(errno);
      if (size == 0) break;
      for (const char* next = buffer.data(); next < buffer.data() + size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(next);
        next += entry->d_reclen;
        if (entry->d_name[0] == '.') continue;
        entries.append(1, static_cast<char>(entry->d_type)).append(entry->d_name).append(1, '\0');
        ++count;
      }
    }
    return entries;
  }

  std::string read(std::size_t size) const {
    std::string text(size, '\0');
    std::size_t done = 0;
    while (done < size) {
      const ssize_t got = ::read(descriptor_, &text[done], size - done);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) fail(errno);
      done += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    }
    text.resize(done);
    return text;
  }

 private:
  [[noreturn]] void fail(int code) const {
    throw Error(fmt::format("cannot read this {}: {}", what_, std::generic_category().message(code)), {path_});
  }

  const std::string& path_;
  std::string_view what_;
  int descriptor_ = -1;
};

class Walk {
 public:
  Walk(bool recursive, const FoundFile& found, const Listings* known)
      : recursive_(recursive), found_(found), known_(known) {}

  /// The folders that were reached without a link.
  const std::vector<std::string>& visited() const { return visited_; }

  /// Real folders go before linked ones, and those in order, so that a file's path never depends on the disk's order.
  void run(const std::string& top) {
    folders_.push_back(top);
    while (!folders_.empty() || !linked_.empty()) {
      if (folders_.empty()) follow_link();
      const std::string folder = std::move(folders_.back());
      folders_.pop_back();
      visit(folder);
    }
  }

 private:
  /// Only a link can lead to a folder twice, so folders are told apart from the first link on.
  void follow_link() {
    if (seen_.empty()) {
      for (const std::string& folder : visited_) is_new(folder);
    }
    folders_.push_back(std::move(linked_.extract(linked_.begin()).value()));
  }

  bool is_new(const std::string& folder) {
    const struct stat status = Descriptor(folder, O_DIRECTORY).status();
    return seen_.emplace(status.st_dev, status.st_ino).second;
  }

  void visit(const std::string& folder) {
    if (seen_.empty()) {
      visited_.push_back(folder);
    } else if (!is_new(folder)) {
      return;
    }
    const auto recorded = known_ == nullptr ? std::nullopt : known_->find(folder);
    const std::string listed = recorded ? "" : Descriptor(folder, O_DIRECTORY).list();
    for (std::string_view rest = recorded.value_or(listed); rest.size() > 1;) {
      if (++entries_ > limits::entries_in_root) {
        throw Error(fmt::format("this root has more than the limit of {} files", limits::entries_in_root), {folder});
      }
      const std::string_view name = rest.substr(1, rest.find('\0', 1) - 1);
      sort_out(folder, name, static_cast<unsigned char>(rest[0]));
      rest.remove_prefix(std::min(name.size() + 2, rest.size()));
    }
  }

  void sort_out(const std::string& folder, std::string_view name, unsigned char type) {
    const bool is_toml = has_extension(name, ".toml");
    if (!is_toml && (type == DT_REG || !recursive_)) return;
    if (type == DT_DIR) {
      if (recursive_) folders_.push_back(join_path(folder, name));
    } else if ((type == DT_LNK || type == DT_UNKNOWN) && is_folder(join_path(folder, name))) {
      if (recursive_) linked_.insert(join_path(folder, name));
    } else if (is_toml) {
      found_(folder, name);
    }
  }

  bool recursive_;
  const FoundFile& found_;
  const Listings* known_;
  std::vector<std::string> folders_;
  std::vector<std::string> visited_;
  std::set<std::string> linked_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::size_t entries_ = 0;
};

}  // namespace

std::string read_file(const std::string& path, std::size_t most_bytes) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Descriptor file(path);
    const struct stat before = file.status();
    if (!S_ISREG(before.st_mode)) throw Error("this is not a regular file", {path});
    const auto size = static_cast<std::size_t>(before.st_size);
    if (size > most_bytes) fail_too_large(path, most_bytes);
    std::string text = file.read(size);
    const struct stat after = file.status();
    const bool unchanged = after.st_size == before.st_size && after.st_mtim.tv_sec == before.st_mtim.tv_sec &&
                           after.st_mtim.tv_nsec == before.st_mtim.tv_nsec;
    if (unchanged && text.size() == size) return text;
  }
  throw Error("the file keeps changing while it is read", {path});
}

void prepare_text(Source& source, std::size_t most_bytes) {
  std::string& text = source.text;
  if (text.size() > most_bytes) fail_too_large(source.path, most_bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 4) {
    throw Error("the file is UTF-16 or UTF-32; save it as UTF-8", {source.path, 1, 1});
  }
  if (text.starts_with("```"))
    fail({&source, 1, 1}, "the file starts with a Markdown code fence; keep only what is inside it");
  if (is_utf8(text)) return;
  std::uint32_t number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    if (!is_utf8(line)) fail({&source, number, 1}, "this line is not UTF-8; save the file as UTF-8");
  }
}

void find_toml_files(const std::string& folder, bool recursive, const FoundFile& found, const Listings* known) {
  Walk(recursive, found, known).run(folder);
}

std::string record_listings(const std::string& folder, std::vector<std::string>& folders) {
  using namespace std::chrono;
  const FoundFile ignore = [](const std::string&, std::string_view) {};
  Walk walk(true, ignore, nullptr);
  walk.run(folder);
  folders = walk.visited();
  std::string recorded;
  for (const std::string& path : folders) {
    const Descriptor listing(path, O_DIRECTORY);
    const struct stat status = listing.status();
    // A change within the same tick of the file system's clock would leave the time as it is.
    const nanoseconds tick = status.st_ctim.tv_nsec == 0 ? milliseconds(2100) : milliseconds(50);
    const nanoseconds age =
        system_clock::now().time_since_epoch() - seconds(status.st_ctim.tv_sec) - nanoseconds(status.st_ctim.tv_nsec);
    std::this_thread::sleep_for(std::min(tick - age, tick));
    Listings::record(status, listing.list(), recorded);
  }
  return recorded;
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

bool has_extension(std::string_view path, std::string_view extension) {
  return path.ends_with(extension) ||
         (path.size() >= extension.size() && lower(path.substr(path.size() - extension.size())) == extension);
}

std::string_view stem_of(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.substr(0, name.rfind('.'));
}

}  // namespace roux

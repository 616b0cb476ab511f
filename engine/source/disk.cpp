#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/diagnostics.hpp"
#include "source/files.hpp"

namespace roux {

namespace {

[[noreturn]] void fail_to_read(std::string_view what, const std::string& path, int code) {
  throw Error(formatted("cannot read this {}: {}", what, std::generic_category().message(code)), {path});
}

/// The system would take the path to end there.
bool has_nul(const std::string& path) { return path.find('\0') != std::string::npos; }

/// 0 if there is nothing there.
mode_t mode_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_mode : 0;
}

class OpenFile {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  explicit OpenFile(const std::string& path)
      : path_(path),
        descriptor_(has_nul(path) ? -1 : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) {
    if (descriptor_ < 0) fail_to_read("file", path, has_nul(path) ? ENOENT : errno);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  struct stat status() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail_to_read("file", path_, errno);
    return status;
  }

  std::string read(std::size_t size) const {
    std::string text(size, '\0');
    std::size_t done = 0;
    while (done < size) {
      const ssize_t got = ::read(descriptor_, &text[done], size - done);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) fail_to_read("file", path_, errno);
      done += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    }
    text.resize(done);
    return text;
  }

 private:
  const std::string& path_;
  int descriptor_;
};

class Disk : public Files {
 public:
  void list(const std::string& folder, const Visit& visit) const override {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(has_nul(folder) ? nullptr : opendir(folder.c_str()), closedir);
    if (!listing) fail_to_read("folder", folder, has_nul(folder) ? ENOENT : errno);
    errno = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream
    while (const dirent* entry = readdir(listing.get())) {
      const bool may_be_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
      visit(entry->d_name,
            entry->d_type == DT_DIR ? EntryType::folder : (may_be_link ? EntryType::link : EntryType::file));
      errno = 0;
    }
    if (errno != 0) fail_to_read("folder", folder, errno);
  }

  std::string read(const std::string& path, std::size_t most_bytes) const override {
    for (int attempt = 0; attempt < 3; ++attempt) {
      const OpenFile file(path);
      const struct stat before = file.status();
      if (!S_ISREG(before.st_mode)) throw Error("this is not a regular file", {path});
      const auto size = static_cast<std::size_t>(before.st_size);
      refuse_if_larger(size, most_bytes, path);
      std::string text = file.read(size);
      const struct stat after = file.status();
      const bool unchanged = after.st_size == before.st_size && after.st_mtim.tv_sec == before.st_mtim.tv_sec &&
                             after.st_mtim.tv_nsec == before.st_mtim.tv_nsec;
      if (unchanged && text.size() == size) return text;
    }
    throw Error("the file keeps changing while it is read", {path});
  }

  bool is_file(const std::string& path) const override { return S_ISREG(mode_of(path)); }
  bool is_folder(const std::string& path) const override { return S_ISDIR(mode_of(path)); }

  std::string identity(const std::string& path) const override {
    const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
    return real ? real.get() : "";
  }
};

}  // namespace

const std::shared_ptr<const Files>& disk() {
  // Never destroyed, since a host's threads may outlive its static objects.
  static const auto* const files = new std::shared_ptr<const Files>(std::make_shared<Disk>());
  return *files;
}

}  // namespace roux

#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "core/arena.hpp"
#include "core/text.hpp"
#include "source/files.hpp"

namespace roux {

/// The TOML files in and below a folder, by name. Hidden ones are left out, links are followed, and each folder is
/// visited once. Any thread may ask. Failures are thrown as roux::Error.
class Listing {
 public:
  enum class Reach : std::uint8_t {
    folder,
    tree,
    /// A tree in which no two files have one name, and schema files stand at the top. A lookup lists folders only if
    /// the file is not where the guide says, and then only until its first hit.
    unique_tree,
  };

  /// Where in the tree the file of a name is expected; empty for a name that it does not know.
  using Guide = std::string_view (*)(std::string_view name);

  struct File {
    const std::string* folder = nullptr;
    std::string_view file_name;

    std::string path() const { return join_path(*folder, file_name); }
    std::string_view name() const { return stem_of(file_name); }
  };

  Listing(std::shared_ptr<const Files> files, std::string path, Reach reach, Guide guide = nullptr);

  /// Reads all bytes now, so that later edits never show.
  void snapshot();
  /// Adds a file of the top folder, if the listing left it out.
  void add_hidden(std::string_view file_name);
  /// The same folder, as it is now.
  std::shared_ptr<Listing> list_again() const { return std::make_shared<Listing>(files_, path_, reach_, guide_); }

  const std::string& path() const { return path_; }
  /// The files of this name, by path; a link to a file beside it is no second one.
  std::vector<const File*> find(std::string_view name) const;
  /// Sorted, each once.
  const std::vector<std::string_view>& names() const;
  /// Offers the names that a mistyped one may have meant. Its cost does not grow with a user's root.
  void offer_names(std::string_view typed, Nearest& nearest) const;
  /// Sorted by path. They have no name among the others.
  const std::vector<const File*>& schema_files() const { return schema_files_; }

  std::string read(const File& file) const;
  std::string identity(const File& file) const { return files_->identity(file.path()); }

 private:
  /// All that the walk has found so far.
  struct Found {
    Arena arena;
    std::deque<std::string> visited;
    /// The folders of the files that the guide led to.
    std::deque<std::string> guided;
    std::pmr::unordered_multimap<std::string_view, const File*> by_name{&arena};
    std::vector<std::string> folders;
    std::set<std::string> linked_folders;
    std::set<std::string> identities;
    std::size_t entry_count = 0;
  };

  bool is_complete() const { return found_.folders.empty() && found_.linked_folders.empty(); }
  std::string next_folder() const;
  void follow_guide(std::string_view name) const;
  void add(const std::string& folder, std::string_view file_name) const;
  void visit(std::string path, std::vector<const File*>* schema_files) const;
  const File* keep(const std::string& folder, std::string_view file_name) const;

  std::shared_ptr<const Files> files_;
  std::string path_;
  Reach reach_;
  Guide guide_;
  std::vector<const File*> schema_files_;
  std::unordered_map<const File*, std::pair<std::string, std::optional<Error>>> snapshot_;

  mutable std::mutex mutex_;
  mutable Found found_;
  mutable std::once_flag sorted_;
  mutable std::vector<std::string_view> sorted_names_;
  mutable std::once_flag sorted_by_end_;
  mutable std::vector<std::string_view> names_by_end_;
};

}  // namespace roux

#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "catalog/document.hpp"
#include "source/listings.hpp"

namespace roux {

/// A folder of recipe files. Each is read and compiled when it is first needed; any thread may ask.
class Root {
 public:
  enum class Reach : std::uint8_t { folder, tree };

  /// Lists the folder, and throws roux::Error if it cannot.
  Root(std::string path, Reach reach, bool shipped, const Listings* known = nullptr);
  /// Of files that are not on the disk. Their paths are relative to `path`.
  Root(std::string path, const std::vector<FileText>& files, bool shipped);

  /// Reads all bytes now, so that later edits never show.
  void snapshot();
  /// Adds a file of the top folder, if the listing left it out.
  void add_hidden(std::string_view file_name);

  const std::string& path() const { return path_; }
  bool shipped() const { return shipped_; }
  /// The files of this name, by path. More than one is a mistake for the caller to report.
  std::vector<const Document*> find(std::string_view name) const;
  /// The same, for site files. One that cannot be parsed is among them, as it may have been meant for one.
  std::vector<const Document*> find_sites(std::string_view name) const;
  /// Sorted, each once. Site files are among them.
  const std::vector<std::string_view>& names() const;
  /// Offers the names that a mistyped one may have meant. Its cost does not grow with the root.
  void offer_names(std::string_view typed, Nearest& nearest) const;

 private:
  /// Small, since a cold start lists hundreds to use a dozen.
  struct File {
    const std::string* folder = nullptr;
    std::string_view file_name;
    const File* next_in_bucket = nullptr;
    mutable std::unique_ptr<Document> document;
    mutable std::once_flag compiled;

    std::string_view name() const;
  };

  std::vector<const Document*> find(std::string_view name, bool (*wanted)(const Document&)) const;
  File& add(std::string_view folder, std::string_view file_name);
  void index();
  std::size_t bucket_of(std::string_view name) const { return std::hash<std::string_view>()(name) % buckets_.size(); }
  Document& start(const File& file) const;
  void read(const File& file) const;
  const Document& document_of(const File& file) const;

  std::string path_;
  bool shipped_;
  bool on_disk_ = true;
  Arena names_;
  std::deque<std::string> folders_;
  std::deque<File> files_;
  std::vector<const File*> buckets_;
  mutable std::once_flag sorted_;
  mutable std::vector<std::string_view> sorted_names_;
  mutable std::once_flag sorted_by_end_;
  mutable std::vector<std::string_view> names_by_end_;
};

inline bool is_shipped(const Document& file) { return file.root != nullptr && file.root->shipped(); }

/// The roots in the order in which names are looked up.
struct Roots {
  std::vector<std::shared_ptr<const Root>> list;

  std::size_t index_of(const Root* root) const;
  /// The first file of this name in the roots from `first` on; null if there is none.
  /// Throws roux::Error, at `mention`, if its root has two.
  const Document* find(std::string_view name, std::size_t first, Origin mention) const;
  /// "did you mean …?", among the names from root `first` on.
  std::string nearest(std::string_view name, std::size_t first) const;

 private:
  /// A renamed base is missed by each of its recipes in turn.
  struct Hints {
    Hints() = default;
    Hints(const Hints& /*of other roots*/) {}
    Hints& operator=(const Hints&) = delete;
    ~Hints() = default;

    std::mutex mutex;
    std::map<std::pair<std::string, std::size_t>, std::string> known;
  };
  mutable Hints hints_;
};

}  // namespace roux

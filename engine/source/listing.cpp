#include "source/listing.hpp"

#include <algorithm>

#include "core/diagnostics.hpp"

namespace roux {

namespace {

bool is_listed(std::string_view file_name) {
  return !file_name.starts_with('.') && is_toml_path(file_name) && file_name != "pyproject.toml";
}

/// As `qwen_vl` is in `qwen3_vl_30b`, and `b300` is not in `llama3_gb300`.
bool has_word(std::string_view name, std::string_view words) {
  const std::size_t end = words.find('_');
  const std::size_t at = name.find(words.substr(0, end));
  return at != std::string_view::npos && (at == 0 || name[at - 1] == '_') &&
         (end == std::string_view::npos || has_word(name, words.substr(end + 1)));
}

/// How late to look in a folder. A recipe's name has its folders' names in it, and other files lie near the top.
auto distance_to(std::string_view folder, std::string_view name, Listing::Likely likely) {
  const std::string_view top = folder.substr(0, folder.find('/'));
  const bool is_named = has_word(name, file_name_of(folder));
  const auto place = std::ranges::find(likely, top) - likely.begin();
  const bool is_likely = place < std::ssize(likely);
  const int rank = is_likely ? (is_named || top == folder ? 1 : 2) : (is_named && has_word(name, top) ? 0 : 3);
  return std::tuple(rank, place, std::ranges::count(folder, '/'));
}

void sort_by_path(std::vector<const Listing::File*>& files) { std::ranges::sort(files, {}, &Listing::File::path); }

}  // namespace

Listing::Listing(std::shared_ptr<const Files> files, std::string path, Reach reach)
    : files_(std::move(files)), path_(std::move(path)), reach_(reach) {
  visit(path_, &schema_files_);
  while (reach_ == Reach::tree && !is_complete()) visit(next_folder({}, {}), &schema_files_);
  sort_by_path(schema_files_);
}

const Listing::File* Listing::keep(const std::string& folder, std::string_view file_name) const {
  return found_.arena.keep(File{&folder, found_.arena.text(file_name)});
}

/// Real folders go before linked ones, and those in order, so that a file's path never depends on the disk's order.
/// Only a link can lead to a folder twice, so folders are told apart from the first link on.
std::string Listing::next_folder(std::string_view name, Likely likely) const {
  std::vector<std::string>& folders = found_.folders;
  if (folders.empty()) {
    if (found_.identities.empty()) {
      for (const std::string& folder : found_.visited) found_.identities.insert(files_->identity(folder));
    }
    return std::move(found_.linked_folders.extract(found_.linked_folders.begin()).value());
  }
  const auto distance = [&](const std::string& folder) {
    return distance_to(std::string_view(folder).substr(std::min(path_.size() + 1, folder.size())), name, likely);
  };
  if (!name.empty()) std::iter_swap(std::ranges::min_element(folders, {}, distance), folders.end() - 1);
  std::string folder = std::move(folders.back());
  folders.pop_back();
  return folder;
}

void Listing::visit(std::string path, std::vector<const File*>* schema_files) const {
  if (!found_.identities.empty() && !found_.identities.insert(files_->identity(path)).second) return;
  const std::string& folder = found_.visited.emplace_back(std::move(path));
  files_->list(folder, [&](std::string_view name, Files::EntryType type) {
    if (name.starts_with('.')) return;
    if (++found_.entry_count > limits::entries_in_root)
      throw Error(formatted("this root has more than the limit of {} files", limits::entries_in_root), {folder});
    const bool descends = reach_ != Reach::folder;
    if (type == Files::EntryType::folder) {
      if (descends) found_.folders.push_back(join_path(folder, name));
    } else if (type == Files::EntryType::link && (descends || is_listed(name)) &&
               files_->is_folder(join_path(folder, name))) {
      if (descends) found_.linked_folders.insert(join_path(folder, name));
    } else if (schema_files != nullptr && is_schema_path(name)) {
      schema_files->push_back(keep(folder, name));
    } else if (is_listed(name)) {
      const File* file = keep(folder, name);
      found_.by_name.emplace(file->name(), file);
    }
  });
}

void Listing::add_hidden(std::string_view file_name) {
  if (is_listed(file_name)) return;
  const File* file = keep(path_, file_name);
  found_.by_name.emplace(file->name(), file);
}

std::vector<const Listing::File*> Listing::find(std::string_view name, Likely likely) const {
  std::vector<const File*> files;
  {
    const std::lock_guard lock(mutex_);
    while (!is_complete() && !found_.by_name.contains(name)) visit(next_folder(name, likely), nullptr);
    for (auto [entry, end] = found_.by_name.equal_range(name); entry != end; ++entry) files.push_back(entry->second);
  }
  if (files.size() < 2) return files;
  sort_by_path(files);
  const auto same = std::ranges::unique(files, {}, [&](const File* file) { return identity(*file); });
  files.erase(same.begin(), same.end());
  return files;
}

const std::vector<std::string_view>& Listing::names() const {
  std::call_once(sorted_, [&] {
    const std::lock_guard lock(mutex_);
    while (!is_complete()) visit(next_folder({}, {}), nullptr);
    std::vector<std::string_view> names;
    for (const auto& [name, file] : found_.by_name) names.push_back(name);
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    sorted_names_ = std::move(names);
  });
  return sorted_names_;
}

// A slip leaves the start or the end of a name as it was, so the name meant is a neighbour in one of two orders.
void Listing::offer_names(std::string_view typed, Nearest& nearest) const {
  const std::ptrdiff_t reach = reach_ == Reach::unique_tree ? std::ssize(names()) : 128;
  const auto offer = [&](const std::vector<std::string_view>& sorted, auto less) {
    const auto place = std::ranges::lower_bound(sorted, typed, less);
    std::for_each(place - std::min(reach, place - sorted.begin()), place + std::min(reach, sorted.end() - place),
                  [&](std::string_view name) {
                    if (name != typed) nearest.consider(name);
                  });
  };
  offer(names(), std::less());
  if (std::ssize(names()) <= reach) return;
  const auto ends_before = [](std::string_view one, std::string_view other) {
    return std::lexicographical_compare(one.rbegin(), one.rend(), other.rbegin(), other.rend());
  };
  std::call_once(sorted_by_end_, [&] { std::ranges::sort(names_by_end_ = names(), ends_before); });
  offer(names_by_end_, ends_before);
}

void Listing::snapshot() {
  names();
  std::vector<const File*> all = schema_files_;
  for (const auto& [name, file] : found_.by_name) all.push_back(file);
  for (const File* file : all) {
    try {
      std::string text = read(*file);
      snapshot_[file].first = std::move(text);
    } catch (const Error& error) {
      snapshot_[file].second = error;
    }
  }
}

std::string Listing::read(const File& file) const {
  const auto kept = snapshot_.find(&file);
  if (kept == snapshot_.end()) return files_->read(file.path(), limits::file_bytes);
  if (kept->second.second) throw Error(*kept->second.second);
  return kept->second.first;
}

}  // namespace roux

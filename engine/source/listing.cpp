#include "source/listing.hpp"

#include <algorithm>

#include "core/diagnostics.hpp"

namespace roux {

namespace {

bool is_listed(std::string_view file_name) {
  return !file_name.starts_with('.') && is_toml_path(file_name) && file_name != "pyproject.toml";
}

void sort_by_path(std::vector<const Listing::File*>& files) { std::ranges::sort(files, {}, &Listing::File::path); }

}  // namespace

Listing::Listing(std::shared_ptr<const Files> files, std::string path, Reach reach, Guide guide)
    : files_(std::move(files)), path_(std::move(path)), reach_(reach), guide_(guide) {
  visit(path_, &schema_files_);
  while (reach_ == Reach::tree && !is_complete()) visit(next_folder(), &schema_files_);
  sort_by_path(schema_files_);
}

const Listing::File* Listing::keep(const std::string& folder, std::string_view file_name) const {
  return found_.arena.keep(File{&folder, found_.arena.text(file_name)});
}

void Listing::add(const std::string& folder, std::string_view file_name) const {
  // The walk comes by the files that the guide led to.
  if (!found_.guided.empty()) {
    const auto [first, end] = found_.by_name.equal_range(stem_of(file_name));
    const auto is_it = [&](const auto& known) {
      return *known.second->folder == folder && known.second->file_name == file_name;
    };
    if (std::any_of(first, end, is_it)) return;
  }
  const File* file = keep(folder, file_name);
  found_.by_name.emplace(file->name(), file);
}

void Listing::follow_guide(std::string_view name) const {
  const std::string_view expected = guide_(name);
  if (expected.empty()) return;
  const std::string path = join_path(path_, expected);
  if (files_->is_file(path)) add(found_.guided.emplace_back(folder_of(path)), file_name_of(path));
}

/// Real folders go before linked ones, and those in order, so that a file's path never depends on the disk's order.
/// Only a link can lead to a folder twice, so folders are told apart from the first link on.
std::string Listing::next_folder() const {
  std::vector<std::string>& folders = found_.folders;
  if (folders.empty()) {
    if (found_.identities.empty()) {
      for (const std::string& folder : found_.visited) found_.identities.insert(files_->identity(folder));
    }
    return std::move(found_.linked_folders.extract(found_.linked_folders.begin()).value());
  }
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
      add(folder, name);
    }
  });
}

void Listing::add_hidden(std::string_view file_name) {
  if (!is_listed(file_name)) add(path_, file_name);
}

std::vector<const Listing::File*> Listing::find(std::string_view name) const {
  std::vector<const File*> files;
  {
    const std::lock_guard lock(mutex_);
    const auto may_be_elsewhere = [&] { return !is_complete() && !found_.by_name.contains(name); };
    if (guide_ != nullptr && may_be_elsewhere()) follow_guide(name);
    while (may_be_elsewhere()) visit(next_folder(), nullptr);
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
    while (!is_complete()) visit(next_folder(), nullptr);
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

#include "catalog/root.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "source/files.hpp"

namespace roux {
namespace {

constexpr std::string_view extension = ".toml";

bool is_recipe_name(std::string_view file_name) {
  return !file_name.starts_with('.') && has_extension(file_name, extension) && file_name != "pyproject.toml";
}

}  // namespace

Root::Root(std::string path, Reach reach, bool shipped, const Listings* known)
    : path_(std::move(path)), shipped_(shipped) {
  find_toml_files(
      path_, reach == Reach::tree,
      [this](const std::string& folder, std::string_view name) {
        if (is_recipe_name(name)) add(folder, name);
      },
      known);
  index();
}

Root::Root(std::string path, const std::vector<FileText>& files, bool shipped)
    : path_(std::move(path)), shipped_(shipped), on_disk_(false) {
  for (const FileText& file : files) {
    const std::string_view name = std::string_view(file.path).substr(file.path.rfind('/') + 1);
    if (!is_recipe_name(name) || ('/' + file.path).find("/.") != std::string::npos) continue;
    start(add(folder_of(join_path(path_, file.path)), name)).source.text = file.text;
  }
  index();
}

std::string_view Root::File::name() const { return file_name.substr(0, file_name.size() - extension.size()); }

Root::File& Root::add(std::string_view folder, std::string_view file_name) {
  if (folders_.empty() || folders_.back() != folder) folders_.emplace_back(folder);
  File& file = files_.emplace_back();
  file.folder = &folders_.back();
  file.file_name = names_.text(file_name);
  return file;
}

void Root::add_hidden(std::string_view file_name) {
  if (is_recipe_name(file_name)) return;
  add(path_, file_name);
  index();
}

void Root::index() {
  buckets_.assign(files_.size() + 1, nullptr);
  for (File& file : files_) file.next_in_bucket = std::exchange(buckets_[bucket_of(file.name())], &file);
}

Document& Root::start(const File& file) const {
  file.document = std::make_unique<Document>();
  file.document->root = this;
  set_source(*file.document, join_path(*file.folder, file.file_name), {});
  return *file.document;
}

void Root::read(const File& file) const {
  if (file.document) return;
  Document& document = start(file);
  try {
    document.source.text = read_file(document.source.path);
  } catch (const Error& error) {
    document.errors = error.diagnostics();
    document.usable = false;
  } catch (...) {
    file.document.reset();
    throw;
  }
}

void Root::snapshot() {
  for (const File& file : files_) read(file);
}

const Document& Root::document_of(const File& file) const {
  std::call_once(file.compiled, [&] {
    read(file);
    if (!file.document->usable) return;
    // Compiled aside, so that running out of memory halfway leaves nothing half-built.
    auto compiled = std::make_unique<Document>();
    compiled->root = this;
    set_source(*compiled, file.document->source.path, file.document->source.text);
    compile_recipe(*compiled);
    file.document = std::move(compiled);
  });
  return *file.document;
}

std::vector<const Document*> Root::find(std::string_view name) const {
  return find(name, [](const Document& file) { return !file.is_site; });
}

std::vector<const Document*> Root::find_sites(std::string_view name) const {
  return find(name, [](const Document& file) { return file.is_site || !file.errors.empty(); });
}

std::vector<const Document*> Root::find(std::string_view name, bool (*wanted)(const Document&)) const {
  std::vector<const Document*> found;
  for (const File* file = buckets_[bucket_of(name)]; file != nullptr; file = file->next_in_bucket) {
    if (file->name() == name && wanted(document_of(*file))) found.push_back(file->document.get());
  }
  if (found.size() < 2) return found;
  std::ranges::sort(found, {}, [](const Document* document) -> const std::string& { return document->source.path; });
  // A link to a file beside it is the same file, not a second one.
  const auto same = std::ranges::unique(found, [&](const Document* a, const Document* b) {
    return on_disk_ && a->source.text == b->source.text && real_path(a->source.path) == real_path(b->source.path);
  });
  found.erase(same.begin(), same.end());
  return found;
}

const std::vector<std::string_view>& Root::names() const {
  std::call_once(sorted_, [&] {
    std::vector<std::string_view> names;
    names.reserve(files_.size());
    for (const File& file : files_) names.push_back(file.name());
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    sorted_names_ = std::move(names);
  });
  return sorted_names_;
}

// A slip leaves the start or the end of a name as it was, so the name meant is a neighbour in one of two orders.
void Root::offer_names(std::string_view typed, Nearest& nearest) const {
  const std::ptrdiff_t reach = shipped_ ? std::ssize(names()) : 128;
  const auto offer = [&](const std::vector<std::string_view>& sorted, auto less) {
    const std::ptrdiff_t place = std::ranges::lower_bound(sorted, typed, less) - sorted.begin();
    for (std::ptrdiff_t at = std::max<std::ptrdiff_t>(place - reach, 0);
         at < std::min(place + reach, std::ssize(sorted)); ++at) {
      if (const std::string_view name = *(sorted.begin() + at); name != typed) nearest.consider(name);
    }
  };
  offer(names(), std::less());
  if (std::ssize(names()) <= reach) return;
  const auto ends_before = [](std::string_view one, std::string_view other) {
    return std::lexicographical_compare(one.rbegin(), one.rend(), other.rbegin(), other.rend());
  };
  std::call_once(sorted_by_end_, [&] { std::ranges::sort(names_by_end_ = names(), ends_before); });
  offer(names_by_end_, ends_before);
}

std::size_t Roots::index_of(const Root* root) const {
  const auto found = std::ranges::find(list, root, &std::shared_ptr<const Root>::get);
  return found == list.end() ? 0 : static_cast<std::size_t>(found - list.begin());
}

const Document* Roots::find(std::string_view name, std::size_t first, Origin mention) const {
  for (const auto& root : std::span(list).subspan(first)) {
    const auto found = root->find(name);
    if (found.size() == 1) return found[0];
    if (found.empty()) continue;
    Diagnostic diagnostic = make_diagnostic(mention.source == nullptr ? Origin{&found[1]->source} : mention,
                                            fmt::format("{} files in one root have the name `{}`", found.size(), name));
    for (const Document* each : std::span(found).first(std::min<std::size_t>(found.size(), 10))) {
      diagnostic.notes.push_back({{each->source.path}, "one is here"});
    }
    diagnostic.help.emplace_back("a file's name is its stem, whatever folder it is in; rename one");
    throw Error({std::move(diagnostic)});
  }
  return nullptr;
}

std::string Roots::nearest(std::string_view name, std::size_t first) const {
  constexpr std::size_t most_kept = 256;
  const std::lock_guard lock(hints_.mutex);
  if (hints_.known.size() == most_kept) hints_.known.clear();
  const auto [hint, is_new] = hints_.known.try_emplace({shorten(name, 256), first});
  if (!is_new) return hint->second;
  Nearest nearest(name.ends_with(".toml") ? stem_of(name) : name);
  for (const auto& root : std::span(list).subspan(first)) root->offer_names(name, nearest);
  return hint->second = nearest.hint();
}

}  // namespace roux

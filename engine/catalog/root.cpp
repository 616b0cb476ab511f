#include "catalog/root.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "source/files.hpp"

namespace roux {
namespace {

constexpr std::size_t typical_file_count = 1024;

bool is_recipe_path(std::string_view relative) {
  const bool hidden = relative.starts_with('.') || relative.find("/.") != std::string_view::npos;
  return !hidden && relative.ends_with(".toml") && stem_of(relative) != "pyproject";
}

}  // namespace

Root::Root(std::string path, Reach reach, bool shipped) : path_(std::move(path)), shipped_(shipped) {
  by_name_.reserve(typical_file_count);
  find_toml_files(path_, reach == Reach::tree, [this](std::string found) {
    if (stem_of(found) != "pyproject") add(std::move(found));
  });
}

Root::Root(std::string path, const std::vector<FileText>& files, bool shipped)
    : path_(std::move(path)), shipped_(shipped), on_disk_(false) {
  for (const FileText& file : files) {
    if (!is_recipe_path(file.path)) continue;
    add(join_path(path_, file.path));
    files_.back().text = file.text;
  }
}

void Root::add(std::string path) {
  File& file = files_.emplace_back();
  file.path = std::move(path);
  file.namesake = std::exchange(by_name_[stem_of(file.path)], &file);
}

void Root::read(const File& file) {
  if (file.text) return;
  try {
    file.text = read_file(file.path);
  } catch (const Error& error) {
    file.text.emplace();
    file.read_errors = error.diagnostics();
  }
}

void Root::snapshot() { std::ranges::for_each(files_, read); }

const Document& Root::document_of(const File& file) const {
  std::call_once(file.compiled, [&] {
    read(file);
    auto document = std::make_unique<Document>();
    document->root = this;
    set_source(*document, file.path, file.text.value_or(""));
    if (file.read_errors.empty()) {
      compile_recipe(*document);
    } else {
      document->errors = file.read_errors;
      document->usable = false;
    }
    file.text.reset();
    file.document = std::move(document);
  });
  return *file.document;
}

std::vector<const Document*> Root::find(std::string_view name) const {
  std::vector<const Document*> found;
  const auto entry = by_name_.find(name);
  for (const File* file = entry == by_name_.end() ? nullptr : entry->second; file != nullptr; file = file->namesake) {
    if (const Document& document = document_of(*file); !document.is_site) found.push_back(&document);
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

std::vector<std::string_view> Root::names() const {
  std::vector<std::string_view> names;
  names.reserve(by_name_.size());
  for (const auto& [name, file] : by_name_) names.push_back(name);
  std::ranges::sort(names);
  return names;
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
  Nearest nearest(name.ends_with(".toml") ? stem_of(name) : name);
  for (const auto& root : std::span(list).subspan(first)) {
    for (const std::string_view candidate : root->names()) {
      if (candidate != name) nearest.consider(candidate);
    }
  }
  return nearest.hint();
}

}  // namespace roux

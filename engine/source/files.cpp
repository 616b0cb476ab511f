#include "source/files.hpp"

#include <map>

#include "core/diagnostics.hpp"

namespace roux {

namespace {

class MemoryFiles : public Files {
 public:
  MemoryFiles(const std::string& top, const std::vector<FileText>& files) {
    for (const FileText& file : files) {
      std::string path = join_path(top, file.path);
      texts_[path] = file.text;
      for (EntryType type = EntryType::file; path != top && path != folder_of(path); type = EntryType::folder) {
        folders_[std::string(folder_of(path))].emplace(file_name_of(path), type);
        path = folder_of(path);
      }
    }
  }

  void list(const std::string& folder, const Visit& visit) const override {
    if (!folders_.contains(folder)) return;
    for (const auto& [name, type] : folders_.at(folder)) visit(name, type);
  }
  std::string read(const std::string& path, std::size_t most_bytes) const override {
    const std::string& text = texts_.at(path);
    refuse_if_larger(text.size(), most_bytes, path);
    return text;
  }
  bool is_file(const std::string& path) const override { return texts_.contains(path); }
  bool is_folder(const std::string& path) const override { return folders_.contains(path); }
  std::string identity(const std::string& path) const override { return path; }

 private:
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::map<std::string, EntryType>> folders_;
};

}  // namespace

std::shared_ptr<const Files> files_in_memory(const std::string& top, const std::vector<FileText>& files) {
  return std::make_shared<MemoryFiles>(top, files);
}

void refuse_if_larger(std::size_t bytes, std::size_t most_bytes, const std::string& path) {
  if (bytes > most_bytes)
    throw Error(formatted("the file is larger than the limit of {} MiB", most_bytes / limits::mebibyte), {path});
}

void prepare_text(Source& source, std::size_t most_bytes) {
  std::string& text = source.text;
  refuse_if_larger(text.size(), most_bytes, source.path);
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

}  // namespace roux

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.hpp"
#include "core/origin.hpp"

// The engine's only access to the disk. Failures are thrown as roux::Error.
namespace roux {

/// The bytes of a regular file, as they were at one moment.
std::string read_file(const std::string& path, std::size_t most_bytes = limits::file_bytes);

/// Drops a byte-order mark, and refuses text that is too large or not UTF-8.
void prepare_text(Source& source, std::size_t most_bytes = limits::file_bytes);

class Listings;
using FoundFile = std::function<void(const std::string& folder, std::string_view name)>;

/// Calls `found` for each `*.toml` in the folder, leaving out hidden files and folders.
/// Links are followed, and each folder is visited once.
void find_toml_files(const std::string& folder, bool recursive, const FoundFile& found,
                     const Listings* known = nullptr);
/// What `Listings` reads, for the folder and all below it. It adds their paths to `folders`.
std::string record_listings(const std::string& folder, std::vector<std::string>& folders);

/// Absolute and without links; empty if there is no such file.
std::string real_path(const std::string& path);
bool is_folder(const std::string& path);

std::string join_path(std::string_view folder, std::string_view name);
/// "." for a bare name.
std::string_view folder_of(std::string_view path);
/// In any case of letters, as in `.TOML`.
bool has_extension(std::string_view path, std::string_view extension);
/// The file's name without its last extension.
std::string_view stem_of(std::string_view path);

}  // namespace roux

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "roux/diagnostic.hpp"

// Output. A write that fails throws roux::Error, so that it can never end in status 0.
namespace roux::cli {

void print(std::string_view text);
/// To standard error, where a failure has nobody to be reported to.
void print_note(std::string_view text);
void print_diagnostics(std::span<const Diagnostic> diagnostics);

enum class Durability : std::uint8_t { synced, unsynced };

/// Replaces the file whole, or leaves it as it was. A link is followed, and an existing file keeps its permissions.
void write_file(const std::string& path, std::string_view text, Durability durability = Durability::synced);
void make_folders(const std::string& path);

/// Text in JSON's quotes.
std::string json_text(std::string_view text);
/// Lays out JSON texts as the items of an array.
std::string json_array(std::span<const std::string> items, std::size_t indent);

}  // namespace roux::cli

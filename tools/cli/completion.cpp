// Shell completion: what may come next on a command line.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <utility>

#include "command.hpp"
#include "completion_scripts.hpp"
#include "io.hpp"
#include "roux/reference.hpp"
#include "shell_line.hpp"

namespace roux::cli {
namespace {

struct Offers {
  /// What the script does besides: "files" falls back on paths, and "prefixes" adds no space.
  std::string_view kind = "words";
  std::set<std::string> words = {};
  std::string typed = {};
};

/// "-o" and "--output" for "-o,--output"; none for a positional.
std::vector<std::string> spellings(const Option& option) {
  if (!option.name.starts_with('-')) return {};
  const std::size_t comma = option.name.find(',');
  if (comma == std::string::npos) return {option.name};
  return {option.name.substr(0, comma), option.name.substr(comma + 1)};
}

std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): there is one thread
  return home != nullptr && (path == "~" || path.starts_with("~/")) ? home + path.substr(1) : path;
}

/// Follows the words before the cursor, to learn what may come next.
class Completer {
 public:
  explicit Completer(std::span<const std::string> words) {
    for (const std::string& word : words) take(word);
  }

  Offers offers(const std::string& typed) const {
    if (awaited_ != nullptr) return values_of(*awaited_, typed);
    if (const Option* option = typed.find('=') == std::string::npos ? nullptr : find_option(typed))
      return values_of(*option, typed.substr(typed.find('=') + 1));
    if (typed.starts_with('-')) return option_names(typed);
    if (command_ == nullptr) {
      Offers names{.typed = typed};
      for (const Command* command : commands()) names.words.emplace(command->name);
      return names;
    }
    const Option* positional = next_positional();
    return positional == nullptr ? option_names(typed) : values_of(*positional, typed);
  }

 private:
  void take(const std::string& word) {
    if (awaited_ != nullptr) {
      note_value(*std::exchange(awaited_, nullptr), word);
    } else if (word.starts_with('-')) {
      const Option* option = find_option(word);
      if (option == nullptr || option->takes == Option::Takes::nothing) return;
      if (const std::size_t equals = word.find('='); equals != std::string::npos) {
        note_value(*option, word.substr(equals + 1));
      } else {
        awaited_ = option;
      }
    } else if (command_ != nullptr) {
      ++positionals_;
    } else if (const auto found = std::ranges::find(commands(), word, &Command::name); found != commands().end()) {
      command_ = *found;
      options_ = all_options(*command_);
    }
  }

  void note_value(const Option& option, const std::string& value) {
    if (option.name == "--root") roots_.push_back(with_home(value));
  }

  const Option* find_option(const std::string& word) const {
    for (const Option& option : options_) {
      if (std::ranges::count(spellings(option), word.substr(0, word.find('='))) > 0) return &option;
    }
    return nullptr;
  }

  const Option* next_positional() const {
    std::size_t index = 0;
    for (const Option& option : options_) {
      if (!option.name.starts_with('-') && (index++ == positionals_ || option.takes == Option::Takes::many))
        return &option;
    }
    return nullptr;
  }

  Offers option_names(const std::string& typed) const {
    Offers names{.words = {"--help"}, .typed = typed};
    if (command_ == nullptr) names.words.emplace("--version");
    for (const Option& option : options_) {
      for (const std::string& spelling : spellings(option)) names.words.insert(spelling);
    }
    return names;
  }

  Offers values_of(const Option& option, const std::string& typed) const {
    switch (option.offer) {
      case Option::Offer::recipes: return {"files", names_of(FileKind::recipe), typed};
      case Option::Offer::layers: return {"files", names_of(FileKind::layer), typed};
      case Option::Offer::keys: return keys(option.value_name.ends_with("=VALUE"), typed);
      case Option::Offer::rules: {
        const auto ids = reference::waivable_ids();
        return {"words", {ids.begin(), ids.end()}, typed};
      }
      case Option::Offer::files: return {"files"};
      case Option::Offer::folders: return {"folders"};
      default: return {"words", {option.choices.begin(), option.choices.end()}, typed};
    }
  }

  Offers keys(bool for_setting, const std::string& typed) const {
    const Catalog catalog({.roots = roots_, .snapshot = false});
    Offers names{.kind = for_setting ? "prefixes" : "words", .typed = typed};
    for (const reference::KeyName& key : reference::key_names(&catalog)) {
      const char* ending = key.is_section ? "." : "=";
      names.words.insert(std::string(key.name) + (for_setting ? ending : ""));
    }
    return names;
  }

  std::set<std::string> names_of(FileKind kind) const {
    std::set<std::string> names;
    for (const FileInfo& file : Catalog({.roots = roots_, .snapshot = false}).files()) {
      if (file.kind == kind && !file.shadowed && printable(file.name) == file.name) names.insert(file.name);
    }
    return names;
  }

  const Command* command_ = nullptr;
  /// Before the command, those that every command has.
  std::vector<Option> options_ = all_options({.options = [] { return std::vector<Option>(); }});
  const Option* awaited_ = nullptr;
  std::size_t positionals_ = 0;
  std::vector<std::string> roots_;
};

std::string read_input() {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), static_cast<std::size_t>(count));
  return text;
}

/// The kind, and then an offer on each line. Zsh matches and quotes for itself; bash gets what is left to type.
std::string answer(const ShellLine& line, bool for_bash) {
  const auto before = std::span(line.words).first(line.words.size() - 1);
  const Offers offers = Completer(before.subspan(before.empty() ? 0 : 1)).offers(line.words.back());
  std::string out = std::string(offers.kind) + '\n';
  for (const std::string& word : offers.words) {
    if (!for_bash) {
      out += word + '\n';
    } else if (word.starts_with(offers.typed)) {
      out += as_typed(std::string_view(word).substr(offers.typed.size()), line) + '\n';
    }
  }
  return out;
}

Status run(const Arguments& arguments) {
  const bool for_bash = arguments.one("SHELL") == "bash";
  if (arguments.has("--answer")) {
    print(answer(ShellLine(read_input()), for_bash));
  } else {
    print(for_bash ? bash_script : zsh_script);
  }
  return done;
}

std::vector<Option> options() {
  return {{.name = "SHELL", .help = "The shell to print a script for", .choices = {"bash", "zsh"}, .required = true},
          flag_option("--answer", "For the script's own use: complete the line on standard input")};
}

}  // namespace

const Command completion_command = {"completion", "Print a script that completes commands, recipes and keys", options,
                                    R"sh(  eval "$(roux completion bash)"
  roux completion zsh > ~/.zfunc/_roux)sh",
                                    run};

}  // namespace roux::cli

// Compiles schema/ into C++: roux-compile-schema FOLDER OUTPUT.cpp DEPFILE
#include <cstdio>
#include <fstream>
#include <span>

#include "core/text.hpp"
#include "schema/compiler/loader.hpp"

namespace roux {
namespace {

void write(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw Error("cannot write this file", {path});
}

void compile(const std::string& path, const std::string& output, const std::string& depfile) {
  SchemaFolder folder(path);
  const SchemaFile file = folder.file("config.toml");
  const Fields config(file.top, {"target", "started", "integer_keys", "params", "enums", "keys"});
  Schema loaded;
  loaded.target = text_of(config.need("target", Kind::text));
  loaded.integer_keys = config.need("integer_keys", Kind::list).value;
  load_keys(folder, config, loaded);
  load_logic(folder, config, loaded);
  write(output, print_as_code(loaded));

  std::string rule = output + ":";
  for (const std::string& input : folder.inputs()) rule += " " + replace_all(input, " ", "\\ ");
  write(depfile, rule + "\n");
}

}  // namespace
}  // namespace roux

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw roux::Error("usage: roux-compile-schema FOLDER OUTPUT.cpp DEPFILE");
    roux::compile(argv[1], argv[2], argv[3]);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}

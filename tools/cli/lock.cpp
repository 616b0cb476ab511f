#include "command.hpp"

namespace roux::cli {

const Command lock_command = {"lock", "", [] { return std::vector<Option>(); }, "",
                              [](const Arguments&) -> Status { throw Error("not built"); }};

}

#include "command.hpp"

namespace roux::cli {

const Command graph_command = {"graph", "", [] { return std::vector<Option>(); }, "",
                               [](const Arguments&) -> Status { throw Error("not built"); }};

}

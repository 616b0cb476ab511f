#include "command.hpp"

namespace roux::cli {

const Command diff_command = {"diff", "", [] { return std::vector<Option>(); }, "",
                              [](const Arguments&) -> Status { throw Error("not built"); }};

}

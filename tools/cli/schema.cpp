#include "command.hpp"

namespace roux::cli {

const Command schema_command = {"schema", "", [] { return std::vector<Option>(); }, "",
                                [](const Arguments&) -> Status { throw Error("not built"); }};

}

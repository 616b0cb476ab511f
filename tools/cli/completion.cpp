#include "command.hpp"

namespace roux::cli {

const Command completion_command = {"completion", "", [] { return std::vector<Option>(); }, "",
                                    [](const Arguments&) -> Status { throw Error("not built"); }};

}

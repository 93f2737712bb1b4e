// What read_file shows of a PDF.
#pragma once

#include "core/tool.hpp"

namespace adze {

// `pages` is as in "3" or "1-5", and may be empty.
Result<ToolResult> show_pdf(std::string_view pdf, std::string_view pages, const Cancel& cancel);

}  // namespace adze

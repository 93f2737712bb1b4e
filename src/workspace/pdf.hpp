// The text of a PDF, as poppler's pdftotext finds it.
#pragma once

#include "base/cancel.hpp"
#include "base/result.hpp"

namespace adze {

inline constexpr std::size_t max_pdf_bytes = std::size_t{20} << 20;

// A form feed ends each page. Pages count from 1, and a `last` of 0 stands for the end.
Result<std::string> pdf_text(std::string_view pdf, std::int64_t first, std::int64_t last, const Cancel& cancel);

}  // namespace adze

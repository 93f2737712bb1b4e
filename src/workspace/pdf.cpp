#include "workspace/pdf.hpp"

#include "base/text.hpp"
#include "os/run.hpp"

namespace adze {

Result<std::string> pdf_text(std::string_view pdf, std::int64_t first, std::int64_t last, const Cancel& cancel) {
  const auto program = os::find_program("pdftotext");
  if (!program) return fail(Code::unavailable, "Reading a PDF needs pdftotext, from the package poppler-utils.");
  os::Finished done = TRY(os::run(
      {.arguments = {*program, "-enc", "UTF-8", "-f", std::to_string(first), "-l", std::to_string(last), "-", "-"}},
      {.input = pdf, .keep_bytes = std::size_t{16} << 20}, cancel));
  if (done.cancelled) return cancelled();
  if (done.err.contains("Wrong page range")) return fail(Code::invalid_arguments, "It has no page {}.", first);
  if (done.exit_code != 0) return fail(Code::failed, "The PDF cannot be read: {}", excerpt(done.err, 200));
  return to_utf8(std::move(done.out));
}

}  // namespace adze

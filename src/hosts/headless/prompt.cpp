#include "hosts/headless/prompt.hpp"

#include <bit>

#include "base/text.hpp"
#include "os/wait.hpp"
#include "workspace/image.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

// Many programs start adze with a stdin that they never write to or close, so silence is not waited out unasked.
Result<std::string> read_piped(bool wait, const std::function<void(std::string)>& notify, const Cancel& cancel) {
  const auto too_large = [] {
    return fail(Code::invalid_arguments, "Standard input is larger than the limit of {}.",
                byte_size(max_message_bytes));
  };
  if (os::size_of(os::standard_input).value_or(0) > max_message_bytes) return too_large();
  std::string bytes;
  std::vector<char> buffer(65536);
  for (;;) {
    const os::Woke woke = os::wait_readable(os::standard_input, wait ? never : after(Millis(3000)), cancel);
    if (woke == os::Woke::cancelled) return cancelled();
    if (woke == os::Woke::timeout) {
      notify(bytes.empty() ? "Standard input was silent for 3 s and is skipped. --stdin waits for it."
                           : "Waiting for the end of standard input.");
      if (bytes.empty()) break;
      wait = true;
      continue;
    }
    const auto count = os::read_some(os::standard_input, buffer);
    if (!count && !wait && bytes.empty()) break;  // nohup leaves a stdin that cannot be read
    if (!count) return fail(Code::invalid_arguments, "Standard input: {}", count.error().message);
    if (*count == 0) break;
    if (bytes.size() + *count > max_message_bytes) return too_large();
    // Powers of two, so that the room never passes the limit.
    bytes.reserve(std::bit_ceil(std::max(bytes.size() + *count, buffer.size())));
    bytes.append(buffer.data(), *count);
  }
  return plain_text(decode_text(bytes).text);
}

}  // namespace

Result<std::vector<Image>> attach_images(const Invocation& invocation) {
  std::vector<Image> images;
  const auto paths = invocation.flags.find("image");
  if (paths == invocation.flags.end()) return images;
  for (const std::string& path : paths->second) {
    const auto bytes = os::read_file(path, std::size_t{20} << 20);
    if (!bytes) return fail(Code::invalid_arguments, "--image {}", bytes.error().message);
    auto image = image_from(*bytes);
    if (!image) return fail(Code::invalid_arguments, "--image {}: {}", path, image.error().message);
    images.push_back(std::move(*image));
  }
  return images;
}

Result<TypedPrompt> headless_prompt(const Invocation& invocation, const std::function<void(std::string)>& notify,
                                    const Cancel& cancel) {
  if (!invocation.words.empty()) {
    return fail(Code::invalid_arguments, "-p takes one prompt, and `{}` is left over. Put the prompt in quotes.",
                excerpt(invocation.word(0), 60));
  }
  TypedPrompt prompt{.text = invocation.value("print"), .more = {.images = TRY(attach_images(invocation))}};
  const bool only_piped = prompt.text == "-";
  const bool wait = only_piped || invocation.has("stdin");
  const std::string piped = wait || !os::is_terminal(os::standard_input) ? TRY(read_piped(wait, notify, cancel)) : "";
  if (only_piped) {
    prompt.text.clear();
    prompt.more.text = piped;
  } else if (!trim(piped).empty()) {
    prompt.more.text = fmt::format("\n\n<stdin>\n{}{}</stdin>", piped, piped.ends_with('\n') ? "" : "\n");
  }
  if (trim(prompt.text).empty() && trim(prompt.more.text).empty() && prompt.more.images.empty())
    return fail(Code::invalid_arguments, "The prompt is empty.");
  return prompt;
}

}  // namespace adze

#pragma once

#include "app/typed_prompt.hpp"
#include "hosts/commands/command.hpp"

namespace adze {

// The images that --image names.
Result<std::vector<Image>> attach_images(const Invocation& invocation);

// The prompt of a headless run: the words of -p, what is piped in, and the images.
Result<TypedPrompt> headless_prompt(const Invocation& invocation, const std::function<void(std::string)>& notify,
                                    const Cancel& cancel);

}  // namespace adze

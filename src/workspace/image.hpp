// Pictures on their way to a model. Thread-safe.
#pragma once

#include <string_view>

#include "base/cancel.hpp"
#include "core/message.hpp"

namespace adze {

inline constexpr std::size_t max_image_bytes = std::size_t{20} << 20;

// "image/png", "image/jpeg", "image/gif" or "image/webp", by the first 16 bytes; empty for anything else.
std::string_view image_type(std::string_view bytes);

// Decodes all of it, since a provider refuses each request that holds a damaged image. What is over 2,000 px or over
// what providers take is scaled down; a PNG stays one. Fails with `not_text` or `too_large`, in words that follow
// "NAME: ".
Result<Image> image_from(std::string_view bytes, const Cancel& cancel = {});

}  // namespace adze

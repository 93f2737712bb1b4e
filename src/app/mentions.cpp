#include "app/mentions.hpp"

#include "base/text.hpp"
#include "core/attachments.hpp"
#include "os/environment.hpp"
#include "workspace/image.hpp"
#include "workspace/text_file.hpp"

namespace adze {
namespace {

constexpr std::size_t largest_attached_text = std::size_t{256} << 10;
constexpr std::size_t most_mentions = 50;

bool is_image_name(std::string_view name) {
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(std::array{".png", ".jpg", ".jpeg", ".gif", ".webp"},
                             [&](std::string_view ending) { return lower.ends_with(ending); });
}

std::vector<std::string> mentions_in(std::string_view text) {
  constexpr std::size_t longest = 4096;
  std::vector<std::string> names;
  for (std::size_t at = text.find('@'); at < text.size() && names.size() < most_mentions; at = text.find('@', at + 1)) {
    if (at > 0 && !contains(" \t\n(", text.substr(at - 1, 1))) continue;
    std::string_view name = text.substr(at + 1, longest);
    if (name.starts_with('"')) {
      name = name.substr(1, name.find('"', 1) - 1);
    } else {
      name = name.substr(0, name.find_first_of(" \t\n"));
      name = name.substr(0, name.find_last_not_of(".,;:!?)") + 1);
    }
    if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return names;
}

Result<std::string> read_mentioned(const Path& path, const FolderSet& folders, bool image, Images images) {
  const std::string name = path.lexically_proximate(folders.main().root());
  const auto inside = folders.resolve(name, Access::read);
  if (!inside && !(image && images == Images::from_anywhere && inside.error().code == Code::outside_workspace))
    return std::unexpected(inside.error());
  for (const ResolvedPath& each : {inside.value_or(folders.locate(name)), folders.locate(name)}) {
    if (each.folder->is_hidden(each.beneath)) return fail(Code::denied, "A rule keeps the model from reading it.");
  }
  return os::read_regular_file(path, image ? max_image_bytes : largest_attached_text);
}

Result<> attach(Message& message, const std::string& name, const FolderSet& folders, Images images) {
  const Path path = folders.main().root() / os::expand_home(name);
  if (!os::exists(path) || os::is_folder(path)) return {};
  const std::string bytes = TRY(read_mentioned(path, folders, is_image_name(name), images));
  if (!image_type(bytes).empty() || is_image_name(name)) {
    message.images.push_back(TRY(image_from(bytes)));
    return {};
  }
  const TextFile file = decode_text(bytes);
  if (file.is_binary()) return fail(Code::not_text, "It is not text.");
  message.text += attached_file(name, to_utf8(plain_text(file.text)));
  return {};
}

}  // namespace

Message with_attachments(const std::string& typed, const FolderSet& folders, Images images,
                         const std::function<void(std::string)>& warn) {
  Message message{.text = typed};
  for (const std::string& name : mentions_in(typed_part(typed))) {
    const auto attached = attach(message, name, folders, images);
    if (!attached) warn(fmt::format("{} is not attached. {}", name, attached.error().message));
  }
  return message;
}

}  // namespace adze

#include "app/mentions.hpp"

#include <re2/re2.h>
#include "base/text.hpp"
#include "core/attachments.hpp"
#include "os/environment.hpp"
#include "workspace/image.hpp"
#include "workspace/names.hpp"
#include "workspace/snapshot.hpp"
#include "workspace/text_file.hpp"
#include "workspace/walk/walk.hpp"

namespace adze {
namespace {

constexpr std::size_t largest_attached_text = std::size_t{256} << 10;
constexpr std::size_t most_mentions = 50;

std::vector<std::string> mentions_in(std::string_view text) {
  constexpr std::size_t longest = 4096;
  std::vector<std::string> names;
  for (std::size_t at = text.find('@'); at < text.size() && names.size() < most_mentions; at = text.find('@', at + 1)) {
    if (at > 0 && !contains(" \t\n([", text.substr(at - 1, 1))) continue;
    std::string_view name = text.substr(at + 1, longest);
    std::string_view after;  // the lines of a quoted name
    if (name.starts_with('"')) {
      const std::size_t end = std::min(name.find('"', 1), name.size() - 1);
      after = name.substr(end + 1, name.find_first_not_of("#L:-0123456789", end + 1) - end - 1);
      name = name.substr(1, end - 1);
    } else {
      name = name.substr(0, name.find_first_of(" \t\n"));
      // A name such as `app/[id]` keeps its bracket.
      name = name.substr(0, name.find_last_not_of(at > 0 && text[at - 1] == '[' ? ".,;:!?)]" : ".,;:!?)") + 1);
    }
    const std::string whole = fmt::format("{}{}", name, after.size() > 1 ? after : "");
    if (!name.empty() && std::ranges::count(names, whole) == 0) names.push_back(whole);
  }
  return names;
}

Result<> check_readable(const Path& path, const FolderSet& folders, bool from_anywhere) {
  const std::string name = path.lexically_proximate(folders.main().root());
  const auto inside = folders.resolve(name, Access::read);
  if (!inside && !(from_anywhere && inside.error().code == Code::outside_workspace))
    return std::unexpected(inside.error());
  for (const ResolvedPath& each : {inside.value_or(folders.locate(name)), folders.locate(name)}) {
    if (each.folder->is_hidden(each.beneath)) return fail(Code::denied, "A rule keeps the model from reading it.");
  }
  return {};
}

// Each of these adds to the message, and says in a few words what that was.

Result<std::string> attach_listing(Message& message, const std::string& name, const ResolvedPath& folder) {
  constexpr std::size_t most_entries = 500;
  std::vector<std::string> names;
  const auto visit = [&](const WalkEntry& entry) {
    if (!folder.folder->is_hidden(entry.path))
      names.push_back(escaped_name(entry.name) + (entry.is_folder() ? "/" : ""));
    return false;
  };
  TRY(walk(*folder.folder, {.start = folder.beneath, .parallel = false}, visit, {}));
  std::ranges::sort(names);
  const std::size_t count = names.size();
  names.resize(std::min(count, most_entries));
  if (count > most_entries) names.push_back(fmt::format("[and {} more]", count - most_entries));
  message.text += attached_file(name, join(names, "\n"));
  return fmt::format("a listing of {}", counted(count, "name"));
}

// `last` is 0 for all the lines.
Result<std::string> attach_text(Message& message, const std::string& label, std::string_view bytes, std::size_t first,
                                std::size_t last) {
  const TextFile file = decode_text(bytes);
  if (file.is_binary()) return fail(Code::not_text, "It is not text.");
  std::string text = to_utf8(plain_text(file.text));
  const auto lines = split_lines(text);
  if (last > 0 && (first < 1 || first > last || first > lines.size()))
    return fail(Code::invalid_arguments, "It has lines 1 to {}.", lines.size());
  const std::size_t count = last == 0 ? lines.size() : std::min(last, lines.size()) - first + 1;
  if (last > 0) text = std::string(lines[first - 1].begin(), lines[first + count - 2].end());
  if (text.size() > largest_attached_text)
    return fail(Code::too_large, "That is more than {}.", byte_size(largest_attached_text));
  message.text += attached_file(label, text);
  return counted(count, "line");
}

// Empty when there is no such file.
Result<std::string> attach(Message& message, const std::string& mention, const FolderSet& folders, const Seen& seen,
                           Mentioner who) {
  static const RE2 with_lines(R"((.+?)(?:#L?|:)(\d{1,9})(?:-L?(\d{1,9}))?)");
  const auto path_of = [&](const std::string& name) { return folders.main().root() / os::expand_home(name); };
  std::string name = mention;
  std::size_t first = 0;
  std::string last;
  const bool in_part = !os::exists(path_of(mention)) && RE2::FullMatch(mention, with_lines, &name, &first, &last);
  const Path path = path_of(name);
  if (!os::exists(path) || (os::is_folder(path) && who == Mentioner::script && !name.ends_with('/'))) return "";
  TRY(check_readable(path, folders, is_image_name(name) && who == Mentioner::person && !os::is_folder(path)));
  if (os::is_folder(path))
    return attach_listing(message, name,
                          TRY(folders.resolve(path.lexically_proximate(folders.main().root()).native(), Access::read)));

  const std::string bytes =
      TRY(os::read_regular_file(path, is_image_name(name) || in_part ? max_image_bytes : largest_attached_text));
  if (image_type(bytes).empty() && !is_image_name(name)) {
    auto told = attach_text(message, mention, bytes, first,
                            !in_part ? 0 : std::max<std::int64_t>(parse_integer(last).value_or(first), 1));
    // The model need not read again what it has been given whole.
    const auto place = folders.resolve(path.lexically_proximate(folders.main().root()).native(), Access::read);
    if (told && place && !in_part) seen.mark(place->name(), bytes);
    return told;
  }
  message.images.push_back(TRY(image_from(bytes)));
  return "an image";
}

}  // namespace

bool is_image_name(std::string_view name) {
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(std::array{".png", ".jpg", ".jpeg", ".gif", ".webp"},
                             [&](std::string_view ending) { return lower.ends_with(ending); });
}

Message with_attachments(const std::string& typed, const FolderSet& folders, const Seen& seen, Mentioner who,
                         const std::function<void(event::Notice)>& tell) {
  Message message{.text = typed};
  std::vector<std::string> missing;
  for (const std::string& name : mentions_in(typed_part(typed))) {
    const auto attached = attach(message, name, folders, seen, who);
    if (!attached) tell({fmt::format("{} is not attached. {}", name, attached.error().message)});
    if (attached && who == Mentioner::person)
      attached->empty() ? missing.push_back('@' + name) : tell({fmt::format("Attached {}: {}", name, *attached), true});
  }
  if (!missing.empty())
    tell({fmt::format("Nothing is attached for {}: there is no such file.", excerpt(join(missing, ", "), 200))});
  return message;
}

}  // namespace adze

#include "session/log_format.hpp"

#include <charconv>
#include <chrono>
#include <unordered_map>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace adze::log_format {
namespace {

constexpr std::string_view id_key = R"({"id":")";
constexpr std::string_view parent_key = R"(","parent":")";
constexpr std::string_view time_key = R"(","time":)";
constexpr std::string_view sum_key = R"(,"sum":")";
constexpr std::size_t sum_digits = 8;
constexpr std::size_t parent_at = id_key.size() + id_digits + parent_key.size();
constexpr std::size_t links_size = parent_at + id_digits + time_key.size();

struct Links {
  std::uint64_t id = 0;
  std::uint64_t parent = 0;
};

// Each entry starts with its links in a fixed form, so the tree is known without parsing any JSON.
std::optional<Links> links_of(std::string_view text) {
  if (text.size() < links_size || !text.starts_with(id_key) ||
      !text.substr(id_key.size() + id_digits).starts_with(parent_key) ||
      !text.substr(parent_at + id_digits).starts_with(time_key)) {
    return std::nullopt;
  }
  const auto read = [&](std::size_t at, std::uint64_t& value) {
    const std::string_view digits = text.substr(at, id_digits);
    return std::from_chars(digits.begin(), digits.end(), value, 16).ptr == digits.end();
  };
  Links links;
  return read(id_key.size(), links.id) && read(parent_at, links.parent) ? std::optional(links) : std::nullopt;
}

// A record is a line or, where damage has taken a line's ending, each stretch of it that starts like an entry.
Result<> for_each_record(const Source& source, const std::function<void(std::string_view)>& on_record) {
  const auto on_line = [&](std::string_view line) {
    for (std::size_t at = 1; (at = line.find(id_key, at)) != std::string_view::npos; ++at) {
      if (!links_of(line.substr(at))) continue;
      on_record(line.substr(0, at));
      line.remove_prefix(std::exchange(at, 0));
    }
    if (!trim(line).empty()) on_record(line);
  };
  std::string partial;
  TRY(source([&](std::string_view piece) -> Result<> {
    for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos; piece.remove_prefix(end + 1)) {
      on_line(partial.empty() ? piece.substr(0, end) : std::string_view(partial += piece.substr(0, end)));
      partial.clear();
    }
    // A crash can leave any number of zeros, or on flash of 0xFF, and no entry holds either.
    const bool filled = partial.ends_with('\0') || partial.ends_with('\xFF');
    if (!filled || piece.find_first_not_of(partial.back()) != std::string_view::npos) partial += piece;
    return {};
  }));
  on_line(partial);
  return {};
}

std::string sum_member(std::string_view before) {
  return fmt::format("{}{}\"}}", sum_key, std::string_view(content_hash(before)).substr(0, sum_digits));
}

// An entry without a sum, such as one that a person wrote, is taken as it is.
bool is_altered(std::string_view record) {
  const std::size_t size = sum_key.size() + sum_digits + 2;
  record = trim(record);
  const std::size_t at = record.size() - std::min(size, record.size());
  return record.substr(at).starts_with(sum_key) && record.substr(at) != sum_member(record.substr(0, at));
}

// Altered words are better than none. An altered schema, image or signature would get each later request refused.
void drop_fragile_parts(Json& entry) {
  if (!entry.is_object()) return;
  if (text_at(entry, "type") == "prefix") entry.clear();
  for (const char* key : {"loaded_tools", "images", "replay", "messages"}) entry.erase(key);
}

// Whatever overwrote a line's ending stands after its entry.
std::string_view salvage(std::string_view record) {
  for (int tries = 0; tries < 3 && !record.empty(); ++tries) {
    record = record.substr(0, record.substr(0, record.size() - 1).rfind('}') + 1);
    if (parse_json(record, SIZE_MAX)) break;
  }
  return record;
}

// Records are numbered from 1, and 0 is the root.
struct Tree {
  std::vector<std::size_t> parents = {0};
  std::vector<bool> damaged = {false};
  std::size_t last = 0;
  std::string head{root_id};
  bool has_header = false;
};

Result<Tree> read_tree(const Source& source) {
  Tree tree;
  std::unordered_map<std::uint64_t, std::size_t> numbers = {{0, 0}};
  TRY(for_each_record(source, [&](std::string_view record) {
    const std::size_t number = tree.parents.size();
    const auto links = links_of(record);
    const auto parent = links ? numbers.find(links->parent) : numbers.end();
    const bool header = number == 1 && !links;
    tree.has_header = tree.has_header || header;
    tree.parents.push_back(parent == numbers.end() ? tree.last : parent->second);
    tree.damaged.push_back(parent == numbers.end() && !header);
    if (links) {
      // A copy of an old line must not pass for a rewind to it.
      const auto [known, is_new] = numbers.try_emplace(links->id, number);
      if (!is_new && !is_altered(record) && known->second != tree.last) {
        tree.damaged.back() = true;
        return;
      }
      known->second = number;
    }
    tree.last = number;
    // After a record without an id, a parent that nothing has makes the next entry follow it.
    if (!header) tree.head = links ? record.substr(id_key.size(), id_digits) : "ffffffffffff";
  }));
  return tree;
}

// A spoilt line also costs the next entry its parent, and that is still one place.
std::size_t count_stretches(const std::vector<bool>& damaged) {
  std::size_t stretches = 0;
  for (std::size_t i = 1; i < damaged.size(); ++i) stretches += damaged[i] && !damaged[i - 1] ? 1 : 0;
  return stretches;
}

}  // namespace

std::string entry_line(std::string_view id, std::string_view parent, std::string_view entry) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  std::string line = fmt::format("{}{}{}{}{}{},{}", id_key, id, parent_key, parent, time_key,
                                 std::chrono::duration_cast<std::chrono::milliseconds>(now).count(),
                                 entry.substr(1, entry.size() - 2));
  line += sum_member(line);
  line += '\n';
  return line;
}

Result<Scan> scan(const Source& source, std::string_view holding, const std::function<void(const Json&)>& on_entry) {
  Tree tree = TRY(read_tree(source));
  std::vector<bool> on_branch(tree.parents.size());
  for (std::size_t number = tree.last; number > 0; number = tree.parents[number]) on_branch[number] = true;
  if (tree.has_header) on_branch[1] = true;

  std::size_t number = 0;
  TRY(for_each_record(source, [&](std::string_view record) {
    ++number;
    if (number >= on_branch.size() || !on_branch[number] || !record.contains(holding)) return;
    // A parse that fails is slow, and another program's output may have left millions of such lines.
    if (!record.contains('{') || !record.contains('}')) {
      tree.damaged[number] = true;
      return;
    }
    auto entry = parse_json(record, SIZE_MAX);
    if (!entry) {
      tree.damaged[number] = true;
      record = salvage(record);
      entry = parse_json(record, SIZE_MAX);
    }
    if (!entry) return;
    if (is_altered(record)) {
      tree.damaged[number] = true;
      drop_fragile_parts(*entry);
    }
    on_entry(*entry);
  }));
  return Scan{std::move(tree.head), count_stretches(tree.damaged)};
}

}  // namespace adze::log_format

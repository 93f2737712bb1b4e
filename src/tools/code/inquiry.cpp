#include "tools/code/inquiry.hpp"

#include "base/text.hpp"
#include "tools/code/positions.hpp"
#include "workspace/snapshot.hpp"

namespace adze::code {
namespace {

constexpr Millis longest_answer{20'000};

bool is_word_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || (byte & 0x80) != 0;
}

// Where it stands as a whole word; those outside quotes come first.
std::vector<std::size_t> find_word(std::string_view line, std::string_view word) {
  constexpr std::size_t most = 4;
  std::vector<std::size_t> plain;
  std::vector<std::size_t> quoted;
  for (std::size_t at = line.find(word); at != std::string_view::npos && plain.size() < most;
       at = line.find(word, at + 1)) {
    if ((at > 0 && is_word_byte(line[at - 1]) && is_word_byte(word.front())) ||
        (at + word.size() < line.size() && is_word_byte(line[at + word.size()]) && is_word_byte(word.back())))
      continue;
    const std::string_view before = line.substr(0, at);
    (std::ranges::count(before, '"') % 2 == 0 && std::ranges::count(before, '\'') % 2 == 0 ? plain : quoted)
        .push_back(at);
    if (at > 10'000) break;
  }
  plain.insert(plain.end(), quoted.begin(), quoted.end());
  plain.resize(std::min(plain.size(), most));
  return plain;
}

}  // namespace

template <class T>
Result<T> Inquiry::named(Result<T> answer) const {
  if constexpr (!std::is_void_v<T>) connection().note_answer(answer || answer.error().code != Code::timeout);
  if (!answer && answer.error().code != Code::cancelled) answer.error().message.insert(0, server_ + ": ");
  return answer;
}

Result<Inquiry> Inquiry::about(Servers& servers, const ResolvedPath& file, const Cancel& cancel) {
  TRY(open_file(file));
  // A server that cannot start makes way for the next of its language.
  for (;;) {
    Server* server = TRY(servers.server_for(file, cancel));
    auto taken = server->take_turn(cancel);
    if (!taken && server->given_up()) continue;
    Server::Turn turn = TRY(std::move(taken));
    // Read only now, or it could put an older text in the place of one that a comparison has just shown.
    auto text = source_of(file);
    if (!text) return fail(Code::not_text, "{} is binary, or too large for a language server.", file.shown());
    turn.connection->catch_up({{file.name(), text}}, cancel);
    return Inquiry(server->name(), std::move(turn), file, std::move(*text), cancel);
  }
}

Result<std::vector<Json>> Inquiry::places_in(const Json& arguments) const {
  const std::string_view symbol = trim(text_at(arguments, "symbol"));
  if (symbol.empty()) return fail(Code::invalid_arguments, "`symbol` is required, as it is written on that line.");
  const std::vector<std::string_view> lines = split_lines(text_);
  const auto wanted = static_cast<std::size_t>(integer_at(arguments, "line"));
  const Positions positions(text_);
  std::vector<std::string> others;
  for (std::size_t number = 1; number <= lines.size(); ++number) {
    std::vector<Json> places;
    for (const std::size_t column : find_word(lines[number - 1], symbol)) {
      // Of `tea.brew`, the last name is meant.
      const std::size_t offset = lines[number - 1].data() - text_.data() + column +
                                 (symbol.substr(0, symbol.size() - 1).find_last_of(".:>") + 1);
      places.push_back(
          {{"textDocument", {{"uri", uri_of(file_.absolute())}}}, {"position", positions.position_of(offset)}});
    }
    if (places.empty()) continue;
    if (wanted == 0 || wanted == number) return places;
    if (others.size() < 10) others.push_back(std::to_string(number));
  }
  if (others.empty()) return fail(Code::no_match, "{} has no `{}`.", file_.shown(), excerpt(symbol, 100));
  return fail(Code::no_match, "Line {} of {} has no `{}`. These lines have: {}.", wanted, file_.shown(),
              excerpt(symbol, 100), join(others, ", "));
}

Result<> Inquiry::await_start() const {
  const Result<> idle = connection().await_idle(after(longest_answer / 2), cancel_);
  return idle || idle.error().code == Code::timeout ? Result<>() : named(idle);
}

Result<> Inquiry::await_index() const {
  // Many servers begin to index only once they have looked at a file.
  if (!connection().answers_pulls()) (void)connection().errors_of(file_.name(), after(Millis(5000)), cancel_);
  const Result<> idle = connection().await_idle(after(3 * longest_answer), cancel_);
  if (idle || idle.error().code != Code::timeout) return named(idle);
  return fail(Code::timeout, "{} is still indexing the project, and would miss places. Try again later, or use grep.",
              server_);
}

Result<Json> Inquiry::ask(std::string_view method, const Json& params) const {
  return named(connection().request(method, params, after(longest_answer), cancel_));
}

Result<Json> Inquiry::ask_at(std::string_view method, std::vector<Json> places, const Json& more) const {
  Result<Json> answer;
  for (Json& place : places) {
    place.update(more);
    answer = ask(method, place);
    if (answer ? !answer->empty() : answer.error().code != Code::failed) break;
  }
  return answer;
}

Result<FileErrors> Inquiry::errors() const {
  return named(connection().errors_of(file_.name(), after(longest_answer), cancel_));
}

Result<ResolvedPath> file_named(const FolderSet& folders, std::string_view uri, Access access) {
  const Path file = path_of(uri);
  if (file.empty()) return fail(Code::outside_workspace, "{} is no file.", excerpt(uri, 200));
  const Path& root = folders.main().root();
  ResolvedPath path =
      TRY(folders.resolve((is_within(file, root) ? "." / file.lexically_relative(root) : file).native(), access));
  if (path.folder->is_hidden(path.beneath)) return fail(Code::denied, "A rule of the user's covers {}.", path.shown());
  return path;
}

}  // namespace adze::code

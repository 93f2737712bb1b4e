#include "tools/mcp/oauth/callback.hpp"

#include <thread>

#include "base/text.hpp"
#include "os/http.hpp"
#include "os/wait.hpp"

namespace adze::mcp::oauth {

Query query_of(std::string_view url) {
  Query query;
  url = url.substr(0, url.find('#'));
  for (const std::string_view pair : split(url.substr(url.find('?') + 1), '&')) {
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos)
      query.emplace(pair.substr(0, equals), os::percent_decode(replace_all(pair.substr(equals + 1), "+", " ")));
  }
  return query;
}

Result<Query> await_callback(const os::Listener& listener, const std::string& state, const ReadLine& pasted,
                             const Cancel& cancel) {
  CancelScope waiting(cancel, after(std::chrono::minutes(10)));
  std::optional<std::string> line;
  std::jthread reader([&] {
    do {
      line = pasted(waiting.token());
    } while (line && trim(*line).empty());
    if (line) waiting.cancel();
  });

  // A browser also opens connections that it never uses, and asks for an icon.
  std::vector<os::Fd> connections;
  std::optional<Query> answer;
  while (!answer) {
    std::vector<os::Watch> watches = {{listener.socket.get()}};
    for (const os::Fd& connection : connections) watches.push_back({connection.get()});
    if (os::wait_for(watches, never, waiting.token()) != os::Woke::ready) break;
    for (std::size_t i = 1; i < watches.size() && !answer; ++i) {
      if (!watches[i].ready) continue;
      const os::Fd connection = std::move(connections[i - 1]);
      const std::string head =
          os::read_request_head(connection.get(), after(Millis(2000)), waiting.token()).value_or("");
      const auto words = split(head, ' ');
      if (Query query = query_of(words.size() > 2 ? words[1] : ""); query["state"] == state) answer = std::move(query);
      (void)os::write_all(connection.get(),
                          fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{}\n",
                                      answer ? "200 OK" : "400 Bad Request",
                                      answer ? "adze has the answer. You can close this page."
                                             : "This is not the answer that adze waits for."));
    }
    std::erase_if(connections, [](const os::Fd& connection) { return !connection; });
    if (os::Fd next = os::accept_from(listener.socket.get()); next && connections.size() < 64)
      connections.push_back(std::move(next));
  }
  waiting.cancel();
  reader.join();

  if (answer) return std::move(*answer);
  if (cancel.stop_requested()) return cancelled();
  if (!line) return fail(Code::timeout, "No answer came within ten minutes.");
  Query query = query_of(trim(*line));
  if (query["state"] != state) return fail(Code::denied, "That address is not from this sign-in: its `state` differs.");
  return query;
}

}  // namespace adze::mcp::oauth

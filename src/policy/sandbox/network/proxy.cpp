#include "policy/sandbox/network/proxy.hpp"

#include "base/text.hpp"
#include "os/debug_log.hpp"
#include "os/http.hpp"
#include "os/live_child.hpp"
#include "os/wait.hpp"

namespace adze {
namespace {

constexpr std::size_t most_connections = 256;
constexpr std::size_t most_blocked = 50;
constexpr Millis connect_timeout(20'000);

void send_to(int socket, std::string_view bytes, const Cancel& cancel) {
  os::write_until(socket, bytes, after(connect_timeout), cancel);
}

Result<os::Fd> connect_to_any(std::span<const os::IpAddress> addresses, int port, const Cancel& cancel) {
  Result<os::Fd> server = fail(Code::failed, "It has no address.");
  for (const os::IpAddress& address : addresses) {
    server = os::connect_to(address, port, after(connect_timeout), cancel);
    if (server) break;
  }
  return server;
}

bool is_listed(std::span<const HostPattern> entries, const HostPort& target) {
  return std::ranges::any_of(entries, [&](const HostPattern& entry) { return entry.fits(target); });
}

}  // namespace

Proxy::Proxy(os::Listener listener, const os::Namespaces& inside, HostList list)
    : listener_(std::move(listener)),
      inside_(inside),
      list_(std::move(list)),
      acceptor_([this](const Cancel& leaving) { accept_all(leaving); }) {}

os::Variables Proxy::begin_command() {
  // Commands reach each other's servers directly, unless the list has a server of the machine under the same name.
  std::vector<std::string> direct = {"localhost", "127.0.0.1", "::1"};
  for (const HostPattern& entry : list_.entries())
    std::erase(direct, entry.place().host == "[::1]" ? "::1" : entry.place().host);
  os::Variables variables = {
      {"no_proxy", join(direct, ",")}, {"NO_PROXY", join(direct, ",")}, {"NODE_USE_ENV_PROXY", "1"}};
  // The last four win over a proxy that a tool's own settings name, which cannot be reached from inside.
  for (const char* name : {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
                           "npm_config_proxy", "npm_config_https_proxy", "PIP_PROXY", "CARGO_HTTP_PROXY"})
    variables[name] = fmt::format("http://127.0.0.1:{}", listener_.port);
  const Lock lock(mutex_);
  answers_.clear();
  return variables;
}

std::vector<std::string> Proxy::take_blocked() {
  const Lock lock(mutex_);
  const std::set<std::string> blocked = std::exchange(blocked_, {});
  return {blocked.begin(), blocked.end()};
}

void Proxy::accept_all(const Cancel& leaving) {
  std::list<Connection> connections;
  while (os::wait_readable(listener_.socket.get(), never, leaving) == os::Woke::ready) {
    connections.remove_if([](const Connection& each) { return each.done.load(); });
    os::Fd client = connections.size() < most_connections ? os::accept_from(listener_.socket.get()) : os::Fd();
    if (!client) {
      sleep_until(after(Millis(20)), leaving);  // it stays in the kernel's queue until there is room
      continue;
    }
    Connection& connection = connections.emplace_back();
    connection.thread = std::jthread([this, &connection, &leaving, client = std::move(client)]() mutable {
      if (const Result<> served = serve(client.get(), leaving); !served) {
        const Code code = served.error().code;
        const char* status = code == Code::denied              ? "403 Forbidden"
                             : code == Code::invalid_arguments ? "400 Bad Request"
                                                               : "502 Bad Gateway";
        const std::string body = fmt::format("adze's sandbox: {}\n", served.error().message);
        send_to(
            client.get(),
            fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                        status, body.size(), body),
            leaving);
      }
      client.close();
      connection.done = true;
    });
  }
}

Result<> Proxy::serve(int client, const Cancel& leaving) {
  ProxyRequest request = TRY(ProxyRequest::parse(TRY(os::read_request_head(client, after(connect_timeout), leaving))));
  const HostPort& target = request.target;
  os::Fd server;
  // A server that a command of this session has started is no way out.
  if (os::is_this_machine("http://" + target.text()) && !is_listed(list_.entries(), target) &&
      target.port != listener_.port) {
    if (auto own = os::connect_to(*os::parse_address("127.0.0.1"), target.port, after(connect_timeout), leaving,
                                  TRY(inside_.socket())))
      server = std::move(*own);
  }
  std::optional<UsersProxy> next;
  if (!server) {
    const std::vector<HostPattern> entries = TRY(admit(target, client, leaving));
    const os::SessionEnvironment whole;
    next = TRY(UsersProxy::for_request(request, os::child_environment({}, &whole)));
    // Behind the user's proxy it is that which looks a name up, and often the only one that can.
    if (const auto address = os::parse_address(target.host);
        next && address && allowed_addresses(entries, target, {*address}).empty())
      return block(target, "is not a public address, so it needs an entry of its own, with the port");
    if (next && !request.is_tunnel && !request.body_size)
      return fail(Code::invalid_arguments, "A plain HTTP request needs a Content-Length here.");
    server = next ? TRY(connect_to_any(TRY(os::resolve_host(next->place.host, leaving)), next->place.port, leaving))
                  : TRY(reach(target, entries, leaving));
  }
  if (os::is_debugging()) os::debug_log("proxy", {{"host", target.text()}, {"decision", "allow"}});
  if (request.is_tunnel && !next) send_to(client, "HTTP/1.1 200 Connection established\r\n\r\n", leaving);
  if (request.is_tunnel && next) {
    // Nothing of the client's may reach the user's proxy before the tunnel stands, or it could be a second request.
    send_to(server.get(), forwarded_head(request, next), leaving);
    const std::string answer = TRY(os::read_request_head(server.get(), after(connect_timeout), leaving));
    if (!answer.substr(answer.find(' ') + 1).starts_with('2'))
      return fail(Code::failed, "The user's own proxy answered: {}", excerpt(split_lines(answer).front(), 200));
    send_to(client, answer, leaving);
  }
  // For the same reason, nothing goes on beyond the body of a plain request.
  const std::uint64_t limit = request.is_tunnel ? UINT64_MAX : request.body_size.value_or(UINT64_MAX);
  request.rest.resize(std::min<std::uint64_t>(request.rest.size(), limit));
  os::relay(client, server.get(), (request.is_tunnel ? "" : forwarded_head(request, next)) + request.rest,
            limit - request.rest.size(), leaving);
  return {};
}

// Gives the entries under which the target is judged. No name is looked up before this, since that is a way out too.
Result<std::vector<HostPattern>> Proxy::admit(const HostPort& target, int client, const Cancel& leaving) {
  if (list_.denies(target)) return block(target, "is denied by a rule of the user's");
  if (std::vector<HostPattern> entries = list_.entries(); is_listed(entries, target)) return entries;
  // The question is withdrawn when the command gives up.
  CancelScope waiting(leaving);
  const std::jthread watcher([&](const Cancel& answered) {
    if (os::wait_for_hang_up(client, answered)) waiting.cancel();
  });
  Lock lock(mutex_);
  answered_.wait(lock, waiting.token(), [this]() REQUIRES(mutex_) { return !asking_; });
  if (!asking_ && !answers_.contains(target)) {
    asking_ = true;
    lock.unlock();
    const bool allowed = is_listed(list_.entries(), target) || list_.ask(target, waiting.token());
    lock.lock();
    asking_ = false;
    if (!waiting.token().stop_requested() && answers_.size() < 1000) answers_[target] = allowed;
    answered_.notify_all();
  }
  const bool allowed = answers_.contains(target) && answers_[target];
  lock.unlock();
  if (!allowed) return block(target, "is not on the list of hosts");
  return std::vector{TRY(HostPattern::parse(target.text()))};
}

Result<os::Fd> Proxy::reach(const HostPort& target, std::span<const HostPattern> entries, const Cancel& leaving) {
  const auto addresses = allowed_addresses(entries, target, TRY(os::resolve_host(target.host, leaving)));
  if (addresses.empty())
    return block(target, "is not a public address, so it needs an entry of its own, with the port");
  return connect_to_any(addresses, target.port, leaving);
}

std::unexpected<Error> Proxy::block(const HostPort& target, std::string_view why) {
  if (os::is_debugging()) os::debug_log("proxy", {{"host", target.text()}, {"decision", "deny"}, {"reason", why}});
  const Lock lock(mutex_);
  if (blocked_.size() < most_blocked) blocked_.insert(target.text());
  return fail(Code::denied, "{} {}.", target.text(), why);
}

}  // namespace adze

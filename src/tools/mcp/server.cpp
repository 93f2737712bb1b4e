#include "tools/mcp/server.hpp"

#include <set>

#include "base/text.hpp"

namespace adze::mcp {
namespace {

constexpr std::size_t most_listed = 20'000;

struct Listing {
  Json entries = Json::array();
  std::optional<Millis> fresh_for;
};

// An empty cursor is one like any other. One that comes again would lead in a circle.
Result<Listing> all_pages(Connection& connection, const std::string& method, const std::string& key,
                          const Cancel& cancel) {
  Listing listing;
  std::set<std::string> cursors;
  std::size_t bytes = 0;
  std::size_t values = 0;
  for (Request request{method};;) {
    Json page = TRY(connection.request(request, cancel));
    // All pages together may hold what one message may.
    const std::string text = dump(page);
    bytes += text.size();
    values += count_json_values(text);
    if (at(page, key).is_array()) std::ranges::move(page[key], std::back_inserter(listing.entries));
    if (const auto millis = number_at(page, "ttlMs")) listing.fresh_for = from_seconds(*millis / 1000);
    const Json& cursor = at(page, "nextCursor");
    const bool more = cursor.is_string() && cursors.insert(text_of(cursor)).second;

    if (std::max(listing.entries.size(), cursors.size()) > most_listed || bytes > max_message_bytes ||
        values > max_json_values) {
      return fail(Code::too_large, "It lists more than {} {}, {} or {} values.", most_listed, key,
                  byte_size(max_message_bytes), max_json_values);
    }
    if (!more) return listing;
    request.params["cursor"] = cursor;
  }
}

Catalog catalog_of(const ServerConfig& config, const Json& listed) {
  Catalog catalog;
  std::set<std::string> names;
  for (const Json& entry : listed) {
    const auto is_in = [&](const std::vector<std::string>& list) {
      return std::ranges::count(list, text_at(entry, "name")) > 0;
    };
    if (is_in(config.disabled_tools) || (config.enabled_tools && !is_in(*config.enabled_tools))) continue;
    auto tool = RemoteTool::from(config.name, entry);
    if (!tool) {
      catalog.left_out.push_back(fmt::format("`{}`: {}", excerpt(text_at(entry, "name"), 80), tool.error().message));
    } else if (names.insert(tool->name).second) {
      catalog.tools.push_back(std::move(*tool));
    }
  }
  return catalog;
}

}  // namespace

const RemoteTool* Catalog::find(std::string_view name) const {
  const auto found = std::ranges::find(tools, name, &RemoteTool::name);
  return found == tools.end() ? nullptr : &*found;
}

Error Server::named(Error error) const {
  if (error.code != Code::cancelled) error.message = fmt::format("MCP server `{}`: {}", config_.name, error.message);
  return error;
}

Server::Status Server::status() const {
  if (config_.disabled) return {"off"};
  if (!config_.problem.empty()) return {"failed", config_.problem};
  const Lock lock(mutex_);
  if (starting_) return {"starting"};
  if (const auto failure = connection_ ? connection_->lost() : failure_) return {"failed", failure->message};
  if (!connection_) return {"not started"};
  const std::size_t tools = catalog_ ? catalog_->tools.size() : 0;
  return {"connected", fmt::format("{}, MCP {}", counted(tools, "tool"), connection_->version())};
}

void Server::start() {
  std::jthread earlier;  // joined outside the lock
  const Lock lock(mutex_);
  if (config_.disabled || !config_.problem.empty() || starting_ || (connection_ && !connection_->lost())) return;
  starting_ = true;
  first_start_ = first_start_.value_or(Clock::now());
  earlier = std::exchange(starter_, std::jthread([this](const Cancel& leaving) { connect(leaving); }));
}

void Server::stop() {
  // Each ends outside the lock.
  Lock lock(mutex_);
  std::jthread starter = std::move(starter_);
  lock.unlock();
  starter = {};
  lock.lock();
  const auto connection = std::exchange(connection_, {});
  lock.unlock();
}

void Server::connect(const Cancel& leaving) {
  Lock lock(mutex_);
  std::shared_ptr<Connection> dead = std::move(connection_);
  const bool failed_before = failure_.has_value();
  lock.unlock();
  dead.reset();

  auto opened = Connection::open(config_, host_, leaving);
  // Its resources and prompts may work all the same, and the next search tells what is wrong with its tools.
  if (opened && !list_tools(**opened, leaving)) {
    const Lock unlisted(mutex_);
    catalog_ = nullptr;
  }
  if (!opened && !failed_before && !leaving.stop_requested()) {
    host_.on_event({"", event::Notice{named(opened.error()).message}});
  }
  lock.lock();
  failure_ = opened ? std::nullopt : std::optional(opened.error());
  if (opened) connection_ = std::move(*opened);
  starting_ = false;
  changed_.notify_all();
}

bool Server::wait_for_start(Millis timeout, const Cancel& cancel) {
  Lock lock(mutex_);
  return changed_.wait_until(lock, cancel, first_start_.value_or(Deadline()) + timeout,
                             [this]() REQUIRES(mutex_) { return !starting_; });
}

Result<std::shared_ptr<Connection>> Server::connection(const Cancel& cancel) {
  if (config_.disabled) return fail(Code::unavailable, "It is disabled in {}.", config_.source);
  if (!config_.problem.empty()) return fail(Code::unavailable, "{} See {}.", config_.problem, config_.source);
  start();
  Lock lock(mutex_);
  if (!changed_.wait(lock, cancel, [this]() REQUIRES(mutex_) { return !starting_; })) return cancelled();
  if (connection_) return connection_;
  if (failure_ && failure_->code != Code::cancelled) return std::unexpected(*failure_);
  return fail(Code::unavailable, "It was stopped.");
}

// A request that a server turned away for an expired session is sent once more, in a new one.
Result<Json> Server::with_connection(const Use& use, const Cancel& cancel) {
  const auto attempt = [&]() -> Result<Json> {
    const std::shared_ptr<Connection> open = TRY(connection(cancel));
    return use(*open);
  };
  auto result = attempt();
  if (!result && result.error().code == Code::stale) result = attempt();
  if (result) return result;
  if (result.error().code == Code::stale) result.error().code = Code::unavailable;
  return std::unexpected(named(result.error()));
}

Result<std::shared_ptr<const Catalog>> Server::list_tools(Connection& connection, const Cancel& cancel) {
  const int changes = connection.tool_changes();
  // A server that declares nothing at all may just have left that out.
  const bool declared = connection.capabilities().contains("tools");
  auto listing = declared || connection.capabilities().empty() ? all_pages(connection, "tools/list", "tools", cancel)
                                                               : Result<Listing>();
  if (!listing && (declared || connection.lost() || cancel.stop_requested())) return std::unexpected(listing.error());
  if (!listing) listing = Listing();
  auto catalog = std::make_shared<Catalog>(catalog_of(config_, listing->entries));
  catalog->instructions = head_of(trim(connection.instructions()), 2000);

  Lock lock(mutex_);
  const bool news = !catalog->left_out.empty() && (!catalog_ || catalog_->left_out != catalog->left_out);
  catalog_ = catalog;
  catalog_changes_ = changes;
  catalog_expiry_ = listing->fresh_for && !connection.announces_changes() ? after(*listing->fresh_for) : never;
  lock.unlock();
  if (news) {
    host_.on_event({"", event::Notice{fmt::format("MCP server `{}`: {} left out. {}.", config_.name,
                                                  counted(catalog->left_out.size(), "tool"),
                                                  head_of(join(catalog->left_out, "; "), 1000))}});
  }
  return catalog;
}

Result<std::shared_ptr<const Catalog>> Server::catalog(const Cancel& cancel, Expired expired) {
  std::shared_ptr<const Catalog> current;
  const auto refresh = [&](Connection& connection) -> Result<Json> {
    Lock lock(mutex_);
    current = catalog_;
    const bool fresh = current && catalog_changes_ == connection.tool_changes() &&
                       (expired == Expired::will_do || Clock::now() < catalog_expiry_);
    lock.unlock();
    if (!fresh) current = TRY(list_tools(connection, cancel));
    return Json();
  };
  TRY(with_connection(refresh, cancel));
  return current;
}

std::shared_ptr<const Catalog> Server::known_catalog() const {
  const Lock lock(mutex_);
  return catalog_;
}

Result<Json> Server::request(const Request& request, const Cancel& cancel) {
  {
    Lock lock(mutex_);
    if (!changed_.wait(lock, cancel, [this]() REQUIRES(mutex_) { return calls_ < config_.max_calls; }))
      return cancelled();
    ++calls_;
  }
  const std::unique_ptr<Server, void (*)(Server*)> release(this, [](Server* server) {
    const Lock lock(server->mutex_);
    --server->calls_;
    server->changed_.notify_all();
  });
  return with_connection([&](Connection& connection) { return connection.request(request, cancel); }, cancel);
}

Result<Json> Server::list(const std::string& method, const std::string& key, const Cancel& cancel) {
  const auto collect = [&](Connection& connection) -> Result<Json> {
    Listing listing = TRY(all_pages(connection, method, key, cancel));
    return std::move(listing.entries);
  };
  return with_connection(collect, cancel);
}

Servers::Servers(std::vector<ServerConfig> configs, Host& host) {
  for (ServerConfig& config : configs) servers_.push_back(std::make_unique<Server>(std::move(config), host));
}

// Side by side, since each may take a moment to leave.
Servers::~Servers() {
  std::vector<std::jthread> stopping;
  stopping.reserve(servers_.size());
  for (const auto& server : servers_) stopping.emplace_back(&Server::stop, server.get());
}

Result<Server*> Servers::find(std::string_view name) const {
  std::vector<std::string> names;
  for (const auto& server : servers_) {
    if (server->config().name == name) return server.get();
    names.push_back(server->config().name);
  }
  if (names.empty()) return fail(Code::not_found, "No MCP server is configured. `adze mcp add` adds one.");
  return fail(Code::not_found, "There is no MCP server `{}`. The servers are: {}.", excerpt(name, 80),
              join(names, ", "));
}

void Servers::start() const {
  for (const auto& server : servers_) server->start();
}

}  // namespace adze::mcp

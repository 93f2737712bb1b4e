#include "tools/code/connection.hpp"

#include "base/text.hpp"
#include "tools/code/positions.hpp"
#include "workspace/snapshot.hpp"
#include "workspace/text_file.hpp"

namespace adze::code {
namespace {

constexpr std::size_t max_source_bytes = std::size_t{4} << 20;
// Each change is checked against all of them.
constexpr std::size_t most_open_files = 12;
constexpr const char* loading = "loading";

Json client_capabilities() {
  return parse_json(R"({
"general": {"positionEncodings": ["utf-16"]},
"window": {"workDoneProgress": true},
"experimental": {"serverStatusNotification": true},
"workspace": {"configuration": true, "workspaceFolders": true, "symbol": {}, "workspaceEdit": {"documentChanges": true},
              "didChangeWatchedFiles": {"dynamicRegistration": true}},
"textDocument": {"synchronization": {}, "publishDiagnostics": {"versionSupport": true}, "diagnostic": {}, "definition": {},
                 "references": {}, "rename": {}, "hover": {"contentFormat": ["markdown", "plaintext"]}}})")
      .value();
}

FileErrors errors_among(const Json& diagnostics, const std::string& text) {
  FileErrors errors{text};
  const Positions positions(text);
  for (const Json& each : list_of(diagnostics)) {
    if (integer_at(each, "severity", 1) != 1) continue;
    errors.problems.push_back({positions.line_of(at(at(each, "range"), "start")).first,
                               std::string(head_of(text_at(each, "message"), 2000))});
  }
  std::ranges::stable_sort(errors.problems, {}, &Problem::line);
  return errors;
}

}  // namespace

std::optional<std::string> source_of(const ResolvedPath& path) {
  const auto file = path.folder->folder().open_to_read(path.beneath);
  const auto bytes = file ? os::read_all(file->get(), max_source_bytes) : cancelled();
  if (!bytes) return std::nullopt;
  TextFile decoded = decode_text(*bytes);
  return decoded.is_binary() ? std::nullopt : std::optional(std::move(decoded.text));
}

Result<std::shared_ptr<Connection>> Connection::start(const ServerSpec& spec, const os::Command& command,
                                                      const Path& root, const FolderSet& folders,
                                                      const Cancel& cancel) {
  auto made = std::make_shared<Connection>(spec, root, folders, cancel);
  made->link_ = TRY(rpc::ChildLink::start(command, rpc::ChildLink::Protocol::lsp, made->peer_));
  made->sender_ = made->link_.get();
  TRY(made->initialize(cancel));
  return made;
}

Connection::Connection(const ServerSpec& spec, Path root, const FolderSet& folders, const Cancel& cancel)
    : options_(spec.options),
      root_(std::move(root)),
      folders_(folders),
      changes_(folders, cancel),
      peer_({.on_request = std::bind_front(&Connection::answer, this),
             .on_notification = std::bind_front(&Connection::hear, this),
             .send = [this](const std::string& text, const Cancel&) {
               if (rpc::ChildLink* link = sender_) (void)link->send(text);  // a server that is gone closes the peer
             }}) {}

Connection::~Connection() {
  peer_.shut_down();
  sender_ = nullptr;
}

Result<> Connection::initialize(const Cancel& cancel) {
  const Json folder = {{"uri", uri_of(root_)}, {"name", to_utf8(root_.filename())}};
  // Without a process id: in its sandbox the server could not see adze, and would leave.
  const Json given = TRY(request("initialize",
                                 {{"processId", nullptr},
                                  {"clientInfo", {{"name", "adze"}, {"version", ADZE_VERSION}}},
                                  {"rootUri", uri_of(root_)},
                                  {"workspaceFolders", Json::array({folder})},
                                  {"capabilities", client_capabilities()},
                                  {"initializationOptions", options_}},
                                 after(Millis(30'000)), cancel));
  answers_pulls_ = at(at(given, "capabilities"), "diagnosticProvider").is_object();
  // Until it has said that it is ready, it calls each file clean.
  if (const Lock lock(mutex_); text_at(at(given, "serverInfo"), "name") == "rust-analyzer") works_.insert(loading);
  notify("initialized", Json::object());
  return {};
}

rpc::Handling Connection::answer(const rpc::Message& request) const {
  const std::string& method = request.method;
  if (method == "workspace/configuration") {
    Json values = Json::array();
    for (const Json& item : list_at(request.params, "items")) {
      const Json* value = &options_;
      for (const std::string_view key : split(text_at(item, "section"), '.')) value = &at(*value, key);
      values.push_back(value->is_null() && !text_at(item, "section").contains('.') ? options_ : *value);
    }
    return rpc::now(values);
  }
  if (method == "workspace/applyEdit") return rpc::now(Json{{"applied", false}});
  const bool is_known = method.starts_with("client/") || method.starts_with("window/") ||
                        method.ends_with("/refresh") || method == "workspace/workspaceFolders";
  return is_known ? rpc::now(Json()) : rpc::now(rpc::refuse_method(method));
}

void Connection::hear(const rpc::Message& notice) {
  const Json& params = notice.params;
  const Lock lock(mutex_);
  if (notice.method == "$/progress") {
    const std::string& kind = text_at(at(params, "value"), "kind");
    if (kind == "begin" && works_.size() < 1000) works_.insert(dump(at(params, "token")));
    if (kind == "end") works_.erase(dump(at(params, "token")));
  } else if (notice.method == "experimental/serverStatus") {
    flag_at(params, "quiescent") ? (void)works_.erase(loading) : (void)works_.insert(loading);
    forget_pulled();
  } else if (notice.method == "textDocument/publishDiagnostics" && !answers_pulls_) {
    const auto found = documents_.find(path_of(text_at(params, "uri")));
    // From a server that names versions, a report without one only wipes the errors of a file that was closed.
    names_versions_ = names_versions_ || at(params, "version").is_number();
    if (found == documents_.end() || (names_versions_ && integer_at(params, "version") != found->second.version))
      return;
    found->second.diagnostics = at(params, "diagnostics");
    found->second.settled_at = after(Millis(at(params, "version").is_number() ? 0 : 400));
  }
  changed_.notify_all();
}

void Connection::note_answer(bool came) {
  Lock lock(mutex_);
  // One that says that it is at work may take its time.
  silences_ = came || !works_.empty() ? 0 : silences_ + 1;
  if (silences_ < 2) return;
  lock.unlock();
  give_up({Code::timeout, "It left two questions in a row unanswered."});
}

void Connection::notify(std::string_view method, const Json& params) {
  if (const auto sent = link_->send(rpc::notification_text(method, params)); !sent) peer_.close(sent.error());
}

Result<Json> Connection::request(std::string_view method, const Json& params, Deadline deadline, const Cancel& cancel) {
  constexpr std::int64_t content_modified = -32801;
  constexpr std::int64_t server_cancelled = -32802;
  for (;;) {
    rpc::Peer::Call call(peer_, cancel);
    TRY(link_->send(rpc::request_text(call.id(), method, params)));
    auto answered = call.wait([&] { return deadline; });
    if (!answered) notify("$/cancelRequest", {{"id", call.id()}});
    rpc::Answer reply = TRY(std::move(answered));
    if (reply) return std::move(*reply);
    const rpc::Fault& fault = reply.error();
    const bool may_pass = fault.code == content_modified || fault.code == server_cancelled;
    if (!may_pass || Clock::now() >= deadline)
      return fail(fault.code == rpc::Fault::no_such_method ? Code::unavailable : Code::failed, "{}",
                  excerpt(fault.message, 500));
    if (!sleep_until(after(Millis(50)), cancel)) return cancelled();
  }
}

// A change to one file may bring errors into any other.
void Connection::forget_pulled() {
  ++clock_;
  if (!answers_pulls_) return;
  for (auto& [file, document] : documents_) document.diagnostics.reset();
}

void Connection::show(const std::string& name, std::optional<std::string> text, bool is_used) {
  const Path file = file_of(name);
  const auto found = documents_.find(file);
  const bool is_open = found != documents_.end();
  if (is_open && is_used) found->second.used = ++uses_;
  if (is_open ? text == found->second.text : !text) return;
  forget_pulled();
  Json about = {{"uri", uri_of(file)}};
  if (!text) {
    documents_.erase(found);
    return notify("textDocument/didClose", {{"textDocument", about}});
  }
  // After a mere change, clangd would first report by the headers as they were. Without versions, the empty report
  // that follows a close could not be told from the answer.
  const bool reopens = is_open && !answers_pulls_ && names_versions_ && found->second.others_changed;
  if (reopens) notify("textDocument/didClose", {{"textDocument", about}});
  about["version"] = clock_;
  if (is_open && !reopens) {
    notify("textDocument/didChange",
           {{"textDocument", about}, {"contentChanges", Json::array({{{"text", to_utf8(*text)}}})}});
  } else {
    about.update({{"languageId", language_of(file)}, {"text", to_utf8(*text)}});
    notify("textDocument/didOpen", {{"textDocument", about}});
  }
  const std::int64_t used = is_open ? found->second.used : ++uses_;
  documents_[file] = {name, std::move(*text), clock_, used};
}

void Connection::catch_up(const Texts& texts, const Cancel& cancel) {
  const auto changes = changes_.take(cancel);
  const Lock lock(mutex_);
  std::set<std::string> names;
  Json events = Json::array();
  bool any_is_closed = false;
  for (const auto& [path, is_new, is_gone] : changes) {
    if (path.folder->is_hidden(path.beneath)) continue;
    names.insert(path.name());
    events.push_back({{"uri", uri_of(path.absolute())}, {"type", is_new ? 1 : is_gone ? 3 : 2}});
    any_is_closed = any_is_closed || !documents_.contains(path.absolute());
  }
  for (auto& [file, document] : documents_) {
    document.others_changed = document.others_changed || names.size() > names.count(document.name);
  }
  if (any_is_closed) forget_pulled();
  if (!events.empty()) notify("workspace/didChangeWatchedFiles", {{"changes", std::move(events)}});

  for (const auto& [name, text] : texts) show(name, text, true);
  std::multimap<std::int64_t, std::string, std::greater<>> others;
  for (const auto& [file, document] : documents_) {
    if (!texts.contains(document.name)) others.emplace(document.used, document.name);
  }
  for (std::size_t count = texts.size(); const auto& [used, name] : others)
    show(name, ++count > most_open_files ? std::nullopt : source_of(folders_.locate(name)), false);
  changed_.notify_all();
}

std::vector<std::string> Connection::open_files() const {
  const Lock lock(mutex_);
  std::vector<std::string> names;
  names.reserve(documents_.size());
  for (const auto& [file, document] : documents_) names.push_back(document.name);
  return names;
}

template <class Ready>
Result<> Connection::wait(Lock& lock, Deadline deadline, const Cancel& cancel, const Ready& ready) {
  // The peer closes, and a late answer settles, without a word to this.
  while (!changed_.wait_until(lock, cancel, std::min(deadline, after(Millis(50))), ready)) {
    if (cancel.stop_requested()) return cancelled();
    if (const auto why = peer_.closed()) return std::unexpected(*why);
    if (Clock::now() >= deadline)
      return fail(Code::timeout, "{}",
                  works_.contains(loading) ? "It is still loading the project." : "No answer came in time.");
  }
  return {};
}

Result<> Connection::await_idle(Deadline deadline, const Cancel& cancel) {
  Lock lock(mutex_);
  return wait(lock, deadline, cancel, [&]() REQUIRES(mutex_) { return works_.empty(); });
}

Result<FileErrors> Connection::errors_of(const std::string& name, Deadline deadline, const Cancel& cancel) {
  const Path file = file_of(name);
  Lock lock(mutex_);
  for (;;) {
    TRY(wait(lock, deadline, cancel, [&]() REQUIRES(mutex_) {
      const auto found = documents_.find(file);
      if (found == documents_.end()) return true;
      return answers_pulls_ ? !works_.contains(loading)
                            : found->second.diagnostics && Clock::now() >= found->second.settled_at;
    }));
    if (!documents_.contains(file))
      return fail(Code::not_found, "It is missing, binary, or larger than {}.", byte_size(max_source_bytes));
    if (const Document& document = documents_.at(file); document.diagnostics)
      return errors_among(*document.diagnostics, document.text);

    const std::int64_t asked_at = clock_;
    lock.unlock();
    const auto report =
        request("textDocument/diagnostic", {{"textDocument", {{"uri", uri_of(file)}}}}, deadline, cancel);
    lock.lock();
    if (!report) return std::unexpected(report.error());
    if (!at(*report, "items").is_array()) return fail(Code::failed, "It gave no report.");
    if (clock_ == asked_at) documents_.at(file).diagnostics = at(*report, "items");
  }
}

}  // namespace adze::code

#include "app/compat/places.hpp"
#include "app/keys.hpp"
#include "app/knowledge.hpp"
#include "app/wiring.hpp"
#include "os/environment.hpp"
#include "tools/memory/session.hpp"
#include "tools/web/web.hpp"

namespace adze {
namespace {

// An error says how to get one.
Result<web::SearchService> search_service(const Settings& settings) {
  const std::string& named = settings.text("web.search.provider");
  const std::string& base_url = settings.text("web.search.base_url");
  // A key goes to another address than its service's own only when that service is named.
  if (!base_url.empty() && (named.empty() || named == "searxng")) return web::SearchService{"searxng", base_url};
  for (const char* name : {"firecrawl", "brave", "tavily"}) {
    if (!named.empty() && named != name) continue;
    if (const auto key = TRY(find_key(name))) return web::SearchService{name, base_url, key->value};
    if (named == name) return fail(Code::unavailable, "It needs a key: the user can run `adze auth set {}`.", name);
  }
  return fail(Code::unavailable, "The user can set {}web.search.base_url to a SearXNG server.",
              named.empty() ? "FIRECRAWL_API_KEY, BRAVE_API_KEY or TAVILY_API_KEY, or " : "");
}

}  // namespace

std::unique_ptr<memory::Store> open_memory(const Settings& settings) {
  return std::make_unique<memory::Store>(os::data_folder() / "memory.db", settings.project().workspace,
                                         settings.text("project.brand"));
}

SetupFolders setup_folders(const Settings& settings, const Workspace& project) {
  SetupFolders folders;
  const Path home = real_path(os::home_folder());
  for (Path folder = settings.project().workspace; is_within(folder, project.root()); folder = folder.parent_path()) {
    if (folder != home) folders.emplace_back(folder, &project);
    if (folder == project.root()) break;
  }
  folders.emplace_back(home, nullptr);
  return folders;
}

skills::Library find_skills(const Settings& settings, const Workspace& project) {
  std::vector<skills::Source> sources;
  for (const auto& [folder, within] : settings.is_bare() ? SetupFolders() : setup_folders(settings, project)) {
    for (const char* name : compat::skill_folders) sources.push_back({folder / name, false, within});
  }
  // A skill wins over a command of its name.
  for (const auto& [folder, within] : settings.is_bare() ? SetupFolders() : setup_folders(settings, project)) {
    for (const char* name : compat::command_folders) sources.push_back({folder / name, true, within});
  }
  for (const auto& [name, folder, servers] : settings.brought().plugins) {
    for (const bool commands : {false, true})
      sources.push_back({folder / (commands ? "commands" : "skills"), commands, nullptr, folder, name});
  }
  return {sources, settings.texts("skills.disabled")};
}

Result<> wire_memory(Scope& scope) {
  Runtime& runtime = scope.session;
  if (!runtime.settings.flag("memory.enabled")) {
    for (const char* name : {"memory_search", "memory_manage", "local.memory"}) {
      scope.tools.add_absent(name, "The setting memory.enabled is false.");
    }
    return {};
  }
  using enum memory::Session::Access;
  const auto session = runtime.memory = std::make_shared<memory::Session>(
      open_memory(runtime.settings), runtime.options.scripted ? read_only : read_write);
  scope.extensions.push_back(session);
  scope.prompt_sections.emplace_back([session] { return session->opening(); });
  scope.tools.add(memory::search_tool(session));
  scope.tools.add(memory::manage_tool(session));
  return {};
}

Result<> wire_web(Scope& scope) {
  Runtime& runtime = scope.session;
  const Settings& settings = runtime.settings;
  const Millis timeout = from_seconds(settings.number("web.timeout_seconds").value_or(0));
  web::UrlPolicy urls = TRY(web::UrlPolicy::with_exceptions(settings.texts("web.allow_hosts")));
  urls.may_follow = [&policy = *runtime.policy](const os::Url& url) -> Result<> {
    const Decision decision = policy.decide("web_fetch", {.tier = Tier::read, .plan_safe = true, .host = url.host}, {});
    if (decision.verdict == Verdict::deny)
      return fail(Code::denied, "The page redirects to {}. {}", url.host, decision.reason);
    // Where each fetch is asked about, the one that was approved may go on.
    const bool asks_for_host =
        std::ranges::any_of(policy.rules().asked, [&](const Rule& rule) { return rule.fits_host(url.host); });
    if (!asks_for_host) return {};
    return fail(Code::approval_required, "The page redirects to {}, which needs approval. Fetch that URL itself.",
                excerpt(url.text, 500));
  };
  scope.tools.add(web::fetch_tool(std::move(urls), timeout));
  if (const auto service = search_service(settings)) {
    scope.tools.add(web::search_tool(*service, timeout));
  } else {
    for (const char* name : {"web_search", "web.search"}) scope.tools.add_absent(name, service.error().message);
  }
  return {};
}

Result<> wire_skills(Scope& scope) {
  Runtime& runtime = scope.session;
  const Settings& settings = runtime.settings;
  // --tools or the agent's profile may have dropped the tool.
  scope.prompt_sections.emplace_back(
      [&scope] { return scope.tools.find("skill") ? scope.session.skill_catalogue : ""; });
  if (scope.parent != nullptr) return {};

  const Workspace& project = scope.place->project();
  const skills::Library library = find_skills(settings, project);
  for (const std::string& warning : library.warnings()) runtime.notify(warning);
  if (std::ranges::none_of(library.all(),
                           [](const skills::Skill& skill) { return skill.enabled && !skill.is_command; })) {
    scope.tools.add_absent("skill", "No skill is on. Each is a folder with a SKILL.md, in .agents/skills.");
    return {};
  }
  runtime.skill_catalogue = library.catalogue();
  Tool tool = skills::skill_tool([&settings, &project] { return find_skills(settings, project); },
                                 {settings.texts("files.protect"), settings.texts("files.unprotect")});
  tool.deferred = runtime.skill_catalogue.empty();
  scope.tools.add(std::move(tool));
  return {};
}

}  // namespace adze

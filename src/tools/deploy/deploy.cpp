#include "tools/deploy/deploy.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "tools/deploy/collect.hpp"
#include "tools/deploy/markup.hpp"
#include "tools/deploy/pending.hpp"

namespace adze::deploy {
namespace {

// Bundlers write such URLs unless they are told otherwise, and below a path the page is then blank.
Result<> warn_of_rooted_urls(Bundle& bundle) {
  const auto index = std::ranges::find(bundle.files, index_page, &BundledFile::name);
  if (index == bundle.files.end()) return {};
  std::string page(std::min<std::uint64_t>(index->size, 1 << 20), '\0');
  TRY(os::read_at(bundle.content.get(), page, index->offset));
  for (std::string_view rest = page; const auto tag = next_start_tag(rest);) {
    const std::string url = tag->value_of(tag->find("src") != nullptr ? "src" : "href");
    if (!url.starts_with('/') || std::ranges::count(bundle.files, url.substr(1), &BundledFile::name) == 0) continue;
    bundle.warnings.push_back(
        fmt::format("index.html refers to `{}`, which will not be found, since the site lies below a path. Make such "
                    "URLs relative, without the first slash.",
                    excerpt(url, 120)));
    break;
  }
  return {};
}

Result<Publication> gather(const Setup& setup, const Json& arguments, const Cancel& cancel) {
  Publication publication{text_at(arguments, "mode"), text_at(arguments, "path"), text_at(arguments, "name"),
                          setup.workspace.root()};
  publication.bundle = TRY(collect(setup.workspace, publication.mode, publication.path, publication.name, cancel));
  publication.destination = TRY(setup.destination);
  TRY(check_destination(publication));
  if (publication.mode == "file") TRY(keep_earlier_url(publication));
  if (publication.destination.backend != "netlify") TRY(warn_of_rooted_urls(publication.bundle));
  if (setup.attended) TRY(open_backend(publication.destination, setup.find_key));
  return publication;
}

Prepared ready_to_publish(const std::shared_ptr<const Publication>& publication, const KeyFinder& find_key) {
  const Bundle& bundle = publication->bundle;
  Prepared prepared{.effects = {.tier = Tier::publish, .reads = bundle.inlined}};
  for (const BundledFile& file : bundle.files) prepared.effects.reads.push_back(file.source);
  prepared.subject = fmt::format("{} → {}", excerpt(publication->path, 200),
                                 expected_url(publication->destination, publication->name, bundle.entry()));
  prepared.preview = describe(*publication);
  prepared.run = [publication, find_key](CallContext& call) {
    const auto progress = [&call](std::string_view line) { call.progress(fmt::format("{}\n", line)); };
    auto result = publish(*publication, find_key, progress, call.cancel());
    // The person gets the real URL and the warnings, whatever the model makes of them.
    if (result && result->ok()) call.notify(result->text);
    return result;
  };
  return prepared;
}

Tool without_prepare() {
  return {.name = "deploy",
          .summary = "publish a file, page or site",
          .description = prompt_text("tools/deploy/deploy.md"),
          .params = {{.name = "mode", .required = true, .choices = {"file", "export", "site"}},
                     {.name = "path", .required = true},
                     {.name = "name", .about = "Part of the URL, such as team-report", .required = true}},
          .tier = Tier::publish,
          .lane = Lane::reads,
          .lock_key = [](const Json& arguments) { return "deploy\n" + text_at(arguments, "name"); }};
}

class KeepForApproval final : public Extension {
 public:
  explicit KeepForApproval(Setup setup) : setup_(std::move(setup)) { setup_.attended = false; }

  void after_call(const CallView& view, ToolResult& result) override {
    if (result.error != Code::approval_required || view.tool == nullptr || view.tool->name != "deploy") return;
    auto stored = store(view);
    result = stored ? std::move(*stored) : ToolResult::from(stored.error());
  }

 private:
  // Nobody saw the copy that was prepared, so this one, taken within the same call, is what was asked for.
  Result<ToolResult> store(const CallView& view) const {
    const Publication publication = TRY(gather(setup_, view.arguments, view.context.cancel()));
    const std::string id = TRY(store_pending(publication, view.context.cancel()));
    std::vector<std::string> lines = {fmt::format(
        "Not public yet: publishing needs a person's approval. The files, as they are now, wait as the pending action "
        "{0}. Do not deploy them again. Tell the user that `adze pending approve {0}` publishes them.",
        id)};
    lines.insert(lines.end(), publication.bundle.warnings.begin(), publication.bundle.warnings.end());
    return ToolResult{
        .text = to_utf8(join(lines, "\n")), .data = {{"id", id}, {"status", "pending"}}, .error = Code::pending};
  }

  Setup setup_;
};

}  // namespace

Tool deploy_tool(const Setup& setup) {
  Tool tool = without_prepare();
  tool.prepare = [setup](const Json& arguments, CallContext& context) -> Result<Prepared> {
    TRY(check_name(text_at(arguments, "name")));
    auto publication = gather(setup, arguments, context.cancel());
    if (publication) return ready_to_publish(std::make_shared<Publication>(std::move(*publication)), setup.find_key);
    return Prepared{.effects = {.tier = Tier::publish},
                    .subject = excerpt(text_at(arguments, "path"), 200),
                    .doomed = publication.error()};
  };
  return tool;
}

std::shared_ptr<Extension> keep_for_approval(Setup setup) {
  return std::make_shared<KeepForApproval>(std::move(setup));
}

Tool stored_deploy_tool(std::shared_ptr<const Publication> publication, KeyFinder find_key) {
  Tool tool = without_prepare();
  tool.prepare = [publication = std::move(publication), find_key = std::move(find_key)](const Json&, CallContext&) {
    return Result<Prepared>(ready_to_publish(publication, find_key));
  };
  return tool;
}

}  // namespace adze::deploy

// `adze doctor`
#include "app/compat/import.hpp"
#include "app/keys.hpp"
#include "app/models.hpp"
#include "base/text.hpp"
#include "extensions/instructions.hpp"
#include "hosts/commands/table.hpp"
#include "hosts/commands/unattended_host.hpp"
#include "os/disk.hpp"
#include "os/environment.hpp"
#include "os/http.hpp"
#include "tools/code/servers.hpp"

namespace adze {
namespace {

struct HelperProgram {
  std::string_view name;
  std::string_view use;
  std::string_view source;
};

constexpr auto helper_programs = std::to_array<HelperProgram>({
    {"bash", "commands and hooks", "the package bash"},
    {"git", "diffs against HEAD", "the package git"},
    {"ctags", "outlines and definitions", "the package universal-ctags"},
    {"bwrap", "the sandbox", "the package bubblewrap"},
    {"pdftotext", "PDFs", "the package poppler-utils"},
    {"ffmpeg", "video, and long or unusual audio", "the package ffmpeg"},
    {"espeak-ng", "speech without a key", "the package espeak-ng"},
    {"python3", "pykernel", "the package python3"},
    {"bun", "TypeScript in bun_repl", "bun.sh"},
    {"node", "bun_repl without Bun", "the package nodejs"},
});

class Findings {
 public:
  // `failed` keeps adze from working; `missing` costs a feature.
  void add(std::string_view id, std::string_view status, std::string_view detail) {
    rows.push_back({{"id", id}, {"status", status}, {"detail", detail}});
    failed = failed || status == "failed";
  }
  void add(std::string_view id, const Result<std::string>& result) {
    add(id, result ? "ok" : "failed", result ? *result : split_lines(result.error().message).front());
  }

  Json rows;
  bool failed = false;
};

// Hears what a start would warn of.
class DoctorsHost final : public UnattendedHost {
 public:
  using UnattendedHost::UnattendedHost;
  void on_event(const Event& event) override {
    if (const auto* notice = std::get_if<event::Notice>(&event.body)) warnings.push_back(notice->text);
  }

  std::vector<std::string> warnings;
};

void check_setup(Findings& findings, const Runtime& runtime) {
  for (const std::string& file : runtime.lead->instructions->loaded()) findings.add("instructions", "ok", file);
  for (const std::string& warning : runtime.agents.warnings()) findings.add("agents", "warning", warning);
  const compat::Brought& brought = runtime.settings.brought();
  for (const Path& file : brought.files)
    findings.add("other agents", "ok", file.native() + (is_trusted(file) ? " is read, and trusted" : " is read"));
  for (const std::string& note : brought.notes) findings.add("other agents", "warning", note);
  if (!runtime.settings.flag("compat.enabled")) return;
  const compat::Importable others = compat::find_importable(runtime.workspace().root());
  for (const Path& file : others.files) {
    const auto entries =
        static_cast<std::size_t>(std::ranges::count(others.entries, file, &compat::Importable::Entry::file));
    if (entries > 0 || file.filename() != "settings.json")
      findings.add("other agents", "ok",
                   fmt::format("{}: `adze import` would copy {} of its servers and providers", file.native(), entries));
  }
  for (const std::string& note : others.notes) findings.add("other agents", "warning", note);
}

// Rules, hooks and the like are checked only where they are wired, so this starts as a session would.
void check_settings(Findings& findings, const Invocation& invocation, Console& console) {
  DoctorsHost host(invocation, console);
  const auto runtime = assemble_to_inspect(invocation, host);
  if (!runtime) return findings.add("settings", "failed", runtime.error().message);
  const Settings& settings = (*runtime)->settings;
  const Cancel cancel = console.cancel();
  findings.add("settings", "ok",
               user_settings_path().native() + (os::exists(user_settings_path()) ? "" : " (none yet)"));
  check_setup(findings, **runtime);
  code::Servers& servers = *(*runtime)->lead->place->language_servers;
  for (const code::ServerSpec& spec : servers.table()) {
    const auto program = servers.program_of(spec, cancel);
    findings.add(spec.name, program ? "ok" : "missing",
                 "language server: " + (program ? program->native() : program.error().message));
  }
  for (const std::string& warning : host.warnings) findings.add("settings", "warning", warning);
  for (const auto& [path, content] : settings.project().contents) {
    findings.add("project", settings.project().trusted ? "ok" : "warning",
                 path.native() + (settings.project().trusted ? " is trusted" : " is not trusted"));
  }
  const std::string provider = choose_provider(settings, cancel);
  const std::string& model = settings.text("model.name");
  findings.add("model", "ok", fmt::format("{}, {}", provider, model.empty() ? "its default model" : model));
  findings.add(provider, check_provider(settings, provider, cancel));
}

Result<std::string> check_storage() {
  const Path probe = os::data_folder() / "doctor";
  // An empty file fits on a full disk, and a few bytes may too.
  TRY(os::replace_file(probe, std::string(8192, 'x'), os::Durable::no));
  os::remove_file(probe);
  return os::data_folder().native() + " can be written";
}

Result<int> run_doctor(const Invocation& invocation, Console& console) {
  if (!invocation.words.empty()) return usage_error(doctor_command());
  Findings findings;
  findings.add("adze", "ok", ADZE_VERSION);
  TRY(workspace_of(invocation));
  check_settings(findings, invocation, console);
  if (console.cancel().stop_requested()) return cancelled();

  std::vector<std::string> keys;
  for (const KeyName& name : key_names()) {
    if (const auto key = find_key(name).value_or(std::nullopt))
      keys.push_back(fmt::format("{} ({})", name.service, key->source));
  }
  findings.add("keys", keys.empty() ? "missing" : "ok",
               keys.empty() ? "none; `adze auth set PROVIDER` stores one" : join(keys, ", "));
  findings.add("storage", check_storage());
  if (const auto http = os::load_http(); !http) findings.add("libcurl", "failed", http.error().message);
  for (const HelperProgram& program : helper_programs) {
    const auto path = os::find_program(program.name);
    findings.add(program.name, path ? "ok" : "missing",
                 path ? path->native() : fmt::format("for {}; from {}", program.use, program.source));
  }
  TRY(print_listing(invocation, console, findings.rows, {"status", "id", "detail"}, ""));
  return findings.failed ? exit_code::failed : exit_code::done;
}

}  // namespace

Subcommand doctor_command() {
  return {"doctor", "[--json]", "Say what is configured, reachable and missing", run_doctor};
}

}  // namespace adze

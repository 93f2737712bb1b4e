#include "app/setting_table.hpp"

#include <array>

namespace adze {
// The namespace keeps the short names out of the rest of the unit.
namespace setting_rows {

using enum SettingRow::Kind;
using enum SettingRow::From;
constexpr auto rows = std::to_array<SettingRow>({
    {"model.provider", text, trusted_project, "", "The provider; see providers.md. `--provider`, `ADZE_PROVIDER`."},
    {"model.name", text, trusted_project, "", "The model. `--model`, `ADZE_MODEL`."},
    {"model.base_url", text, trusted_project, "", "Where the provider's API is. `--base-url`, `ADZE_BASE_URL`."},
    {"model.effort", text, any_project, "", "How hard the model thinks. `--effort`.",
     "none|minimal|low|medium|high|xhigh|max"},
    {"model.context_window", count, any_project, "", "The window in tokens, over what the server or the table says."},
    {"model.max_output_tokens", count, any_project, "", "The most tokens in one reply."},
    {"model.stall_seconds", amount, any_project, "",
     "A reply that brings nothing new for this long is tried again. Else 300 without a byte, or 900 with only pings or "
     "on this machine."},
    {"model.fallback", texts, trusted_project, "",
     "`[PROVIDER:]NAME` of models that take over from one that is overloaded or gone. `--fallback-model`."},
    {"model.brief_tools", flag, any_project, "",
     "For a very small model: six tools, with their essential arguments only. On for a local model that needs adze's "
     "template, or has a window of at most 8,192 tokens."},
    {"model.review", text, trusted_project, "", "The model that reviews calls in auto mode; else the session's."},
    {"models", table, trusted_project, "", "Windows and prices by model name; see providers.md."},
    {"providers", table, trusted_project, "",
     "Providers of your own, and changes to the built-in ones; see providers.md."},
    {"local.server", text, trusted_project, "", "The path of `llama-server`."},

    {"terminal.reasoning", flag, any_project, "true", "Whether the model's reasoning is shown. Ctrl-T switches it."},
    {"terminal.bell", flag, any_project, "true", "Whether the bell rings when a long turn ends or needs an answer."},

    {"policy.mode", text, trusted_project, R"("normal")", "The mode to start in. `--mode`.",
     "normal|plan|orchestrate|auto|yolo"},
    {"policy.allow", texts, trusted_project, "", "Rules for calls that need no approval. `--allow`."},
    {"policy.ask", texts, any_project, "", "Rules for calls that need a person's approval in each mode. `--ask`."},
    {"policy.deny", texts, any_project, "", "Rules for calls that are always refused. `--deny`."},
    {"workspace.add_dirs", texts, trusted_project, "", "More folders to read and change; see folders.md. `--add-dir`."},
    {"workspace.read_dirs", texts, trusted_project, "", "More folders to read. `--read-dir`."},
    {"compat.enabled", flag, user_only, "true", "Whether Claude Code's settings files count; see switching.md."},
    {"plugins.dirs", texts, trusted_project, "", "Folders of Claude Code plugins. `--plugin-dir`."},
    {"prompt.append", texts, trusted_project, "", "Texts to add to the system prompt. `--append-system-prompt`."},
    {"sandbox.level", text, trusted_project, "", "The sandbox for commands; else the mode's. `--sandbox`.",
     "off|workspace|read-only"},
    {"sandbox.network", flag, trusted_project, "",
     "Whether sandboxed commands have the network: by default only in auto mode's own sandbox."},
    {"sandbox.allow_hosts", texts, trusted_project, "",
     "The only hosts that sandboxed commands reach; see sandbox.md. `--allow-host`."},
    {"sandbox.ask_hosts", flag, trusted_project, "false",
     "Makes the network a list even while that is empty. `--ask-hosts`."},
    {"sandbox.git", flag, trusted_project, "",
     "Whether sandboxed commands can commit: by default only in auto mode's own sandbox."},
    {"sandbox.writable", texts, trusted_project, "", "More folders that sandboxed commands may write in."},

    {"check.command", text, trusted_project, "", "Must pass before an answer counts; see scripting.md. `--check`."},
    {"check.rounds", whole, trusted_project, "3", "How many times a failed check sends the model back to work."},
    {"check.timeout_seconds", amount, trusted_project, "900", "How long one run of the check may take."},

    {"subagent.max_steps", count, trusted_project, "50", "The steps of a worker whose call names no `maxSteps`."},
    {"subagent.max_seconds", amount, trusted_project, "900", "How long a worker may run."},

    {"memory.enabled", flag, any_project, "true", "Whether sessions recall and save memories; see memory.md."},
    {"project.brand", text, any_project, "", "Projects with the same brand share memories of the scope `brand`."},
    {"skills.disabled", texts, any_project, "", "The names of skills that are off; see skills.md."},
    {"web.allow_hosts", texts, user_only, "",
     "`HOST:PORT` pairs that `web_fetch` may reach though they are not public."},
    {"web.timeout_seconds", amount, trusted_project, "30", "How long a fetch or a search may take in all."},
    {"web.search.provider", text, trusted_project, "", "The search service; else the first with a key. See web.md.",
     "firecrawl|brave|tavily|searxng"},
    {"web.search.base_url", text, trusted_project, "", "Where the named service is, or else a SearXNG server."},

    {"media.credits", quantity, trusted_project, "", "The most credits that a project may spend; see media.md."},
    {"media.wait_seconds", quantity, any_project, "120", "How long a call waits for a media job."},
    {"media.extract.enabled", flag, trusted_project, "true", "Registers `media_extract_text`."},
    {"media.extract.provider", text, trusted_project, "", "The provider for speech to text.", "openai|whisper"},
    {"media.extract.model", text, trusted_project, "", "The model for speech to text."},
    {"media.extract.base_url", text, trusted_project, "", "Where the API for speech to text is."},
    {"media.extract.vision_model", text, trusted_project, "", "The model that reads pictures; else the session's."},
    {"media.image.enabled", flag, trusted_project, "false", "Registers `media_generate_image`."},
    {"media.image.provider", text, trusted_project, "", "The provider for images.", "openai|fal"},
    {"media.image.model", text, trusted_project, "", "The model for images."},
    {"media.image.base_url", text, trusted_project, "", "Where the API for images is."},
    {"media.image.cost", quantity, trusted_project, "1", "Credits for each image."},
    {"media.image.try_on_model", text, trusted_project, R"("fal-ai/fashn/tryon/v1.6")", "fal's model for `try_on`."},
    {"media.audio.enabled", flag, trusted_project, "false", "Registers `media_generate_audio`."},
    {"media.audio.provider", text, trusted_project, "", "The provider for speech.", "espeak|elevenlabs|openai"},
    {"media.audio.model", text, trusted_project, "", "The model for speech."},
    {"media.audio.base_url", text, trusted_project, "", "Where the API for speech is."},
    {"media.audio.cost", quantity, trusted_project, "", "Credits for each recording: 1, or 0 with espeak."},
    {"media.audio.female_voice", text, trusted_project, "", "The provider's voice, unless `gender` is male."},
    {"media.audio.male_voice", text, trusted_project, "", "The provider's voice when `gender` is male."},
    {"media.music.enabled", flag, trusted_project, "false", "Registers `media_generate_music`."},
    {"media.music.provider", text, trusted_project, "", "The provider for music.", "elevenlabs"},
    {"media.music.model", text, trusted_project, "", "The model for music."},
    {"media.music.base_url", text, trusted_project, "", "Where the API for music is."},
    {"media.music.cost", quantity, trusted_project, "1", "Credits for each track."},
    {"media.sound.enabled", flag, trusted_project, "false", "Registers `media_generate_sound`."},
    {"media.sound.provider", text, trusted_project, "", "The provider for sound effects.", "elevenlabs"},
    {"media.sound.model", text, trusted_project, "", "The model for sound effects."},
    {"media.sound.base_url", text, trusted_project, "", "Where the API for sound effects is."},
    {"media.sound.cost", quantity, trusted_project, "1", "Credits for each sound."},
    {"media.video.enabled", flag, trusted_project, "false", "Registers `media_generate_video`."},
    {"media.video.provider", text, trusted_project, "", "The provider for video.", "fal"},
    {"media.video.model", text, trusted_project, "", "The model for video."},
    {"media.video.base_url", text, trusted_project, "", "Where the API for video is."},
    {"media.video.cost", quantity, trusted_project, "1", "Credits for each video."},

    {"code.servers", table, trusted_project, "", "Language servers by name; see code.md."},
    {"code.diagnostics", flag, any_project, "", "Whether a change's result tells its new errors. On in conversations."},
    {"code.wait_seconds", amount, any_project, "2", "How long a change waits for its errors."},
    {"mcp.servers", table, trusted_project, "", "MCP servers by name; see mcp.md."},
    {"mcp.config", texts, user_only, "", "Files with more MCP servers, in the form of `.mcp.json`. `--mcp-config`."},
    {"mcp.turn_seconds", amount, user_only, "30", "Under `adze mcp serve`, a pause this long ends a turn."},

    {"undo.enabled", flag, trusted_project, "true", "Whether checkpoints are taken; see undo.md."},
    {"undo.ignored_mib", whole, user_only, "256",
     "How much of the files that git ignores is saved, the smallest first."},
    {"undo.keep_days", count, user_only, "30", "How long a turn can be undone."},
    {"undo.keep_mib", count, user_only, "1024", "The most that a workspace's older file contents may take up."},
    {"extensions.compaction", flag, any_project, "true", "Summarise the history when the window fills."},
    {"extensions.truncation", flag, any_project, "true", "Cap each result at 16,000 characters."},
    {"extensions.retry", flag, any_project, "false", "Repeat safe calls that fail in passing."},
    {"extensions.repetition", flag, trusted_project, "true", "End a turn in which the model only repeats itself."},
    {"hooks", tables, trusted_project, "", "Commands to run around calls and turns; see hooks.md."},

    {"deploy.enabled", flag, trusted_project, "false", "Registers `deploy`; see publishing.md. `/deploy on`."},
    {"deploy.backend", text, trusted_project, "", "Where deploys go; else the first of these that is set up.",
     "directory|s3|netlify"},
    {"deploy.directory", text, trusted_project, "", "The folder that a web server serves."},
    {"deploy.base_url", text, trusted_project, "", "Where visitors find that folder, or the bucket and its prefix."},
    {"deploy.s3.bucket", text, trusted_project, "", "`BUCKET`, or `BUCKET/PREFIX`."},
    {"deploy.s3.endpoint", text, trusted_project, "", "The store's address; else `AWS_ENDPOINT_URL`, or Amazon's."},
    {"deploy.s3.region", text, trusted_project, "", "The bucket's region; else `AWS_REGION`, or us-east-1."},
    {"deploy.netlify.api_url", text, trusted_project, R"("https://api.netlify.com/api/v1")", "Where Netlify's API is."},
    {"feedback.url", text, trusted_project, "",
     "Where the `feedback` tool posts its reports; else they are only saved."},

    {"shell.foreground_seconds", amount, any_project, "120",
     "After this long, a command without a timeout goes on in the background."},
    {"shell.pass_env", texts, user_only, "", "Variables with keys that children may have all the same."},
    {"files.protect", texts, any_project, "", "More patterns of credential files, which tools refuse."},
    {"files.unprotect", texts, user_only, "", "Patterns of files that are no credentials after all."},
    {"tools.fs_admin", flag, trusted_project, "false",
     "Registers `copy_file`, `rename_file`, `delete_file`, `create_folder` and `file_info`."},
});

}  // namespace setting_rows

std::span<const SettingRow> setting_table() { return setting_rows::rows; }

}  // namespace adze

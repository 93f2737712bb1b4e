// media_extract_text
#include <cmath>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "core/context.hpp"
#include "tools/media/ffmpeg.hpp"
#include "tools/media/media.hpp"
#include "workspace/image.hpp"
#include "workspace/names.hpp"

namespace adze::media {
namespace {

constexpr double longest_part = 600;  // seconds; as 16 kHz FLAC, well under what OpenAI takes
constexpr std::uint64_t max_openai_bytes = 25'000'000;
constexpr std::uint64_t max_decoded_here = std::uint64_t{4} << 20;  // larger images are left to ffmpeg
constexpr double max_frames = 8;

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

class Extraction {
 public:
  Extraction(const Setup& setup, const File& file, std::string prompt, CallContext& context)
      : setup_(setup), file_(file), prompt_(std::move(prompt)), context_(context), cancel_(context.cancel()) {}

  Result<ToolResult> run() {
    const bool has_ffmpeg = ffmpeg::require("").has_value();
    if (file_.format.is_image() && (file_.size <= max_decoded_here || !has_ffmpeg)) {
      if (file_.size > max_image_bytes) TRY(ffmpeg::require("So large an image"));
      return result_of("image", TRY(read_picture(file_)));
    }
    const auto found = ffmpeg::probe(file_, cancel_);
    if (!found && cancel_.stop_requested()) return cancelled();
    // What ffmpeg cannot read, or is not there to read, the provider still may.
    if (!found && file_.format.is_audio()) return result_of("audio", TRY(transcribe(std::nullopt, prompt_)));
    TRY(ffmpeg::require("A video, or a file of this format,"));
    const ffmpeg::Probe probe = TRY(found);
    if (probe.is_still) {
      return result_of("image", TRY(read_picture(TRY(ffmpeg::frame(file_, 0, 2000, "png", cancel_)))));
    }
    return probe.has_video ? read_video(probe) : result_of("audio", TRY(transcribe(probe, prompt_)));
  }

 private:
  static ToolResult result_of(std::string_view kind, const std::string& text) {
    return {.text = text, .data = {{"kind", kind}, {"text", text}}};
  }

  static Result<Image> image_of(const File& picture) {
    auto image = image_from(TRY(picture.bytes()));
    if (!image) image.error().message.insert(0, "The image: ");
    return image;
  }

  std::string request_or(std::string_view usual) const { return prompt_.empty() ? prompt_text(usual) : prompt_; }

  Result<std::string> read_picture(const File& picture) {
    Message message{.text = request_or("tools/media/prompts/image.md")};
    message.images.push_back(TRY(image_of(picture)));
    return setup_.look(std::move(message), context_);
  }

  Result<std::string> read_frames(double seconds) {
    const int count = static_cast<int>(std::clamp(std::ceil(seconds / 2), 1.0, max_frames));
    context_.progress(fmt::format("Taking {}\n", counted(static_cast<std::size_t>(count), "frame")));
    Message message;
    std::vector<std::string> times;
    for (int i = 0; i < count; ++i) {
      const double at = count == 1 ? 0 : seconds * (i + 0.5) / count;
      const File frame = TRY(ffmpeg::frame(file_, at, 1280, "jpg", cancel_));
      if (frame.size == 0) break;  // the sound goes on after the picture
      message.images.push_back(TRY(image_of(frame)));
      times.push_back(clock_time(at));
    }
    if (times.empty()) return fail(Code::failed, "No frame of the video can be decoded.");
    message.text = fmt::format("These are frames of one video, at {}.\n\n{}", join(times, ", "),
                               request_or("tools/media/prompts/video.md"));
    context_.progress("Reading the frames\n");
    return setup_.look(std::move(message), context_);
  }

  // Either half is worth having without the other.
  Result<ToolResult> read_video(const ffmpeg::Probe& probe) {
    const Result<std::string> seen = read_frames(probe.seconds);
    const Result<std::string> heard = probe.has_audio ? transcribe(probe, "") : "(The video has no sound.)";
    if (cancel_.stop_requested()) return cancelled();
    if (!seen && !probe.has_audio) return std::unexpected(seen.error());
    if (!seen && !heard) return fail(seen.error().code, "{}\n{}", seen.error().message, heard.error().message);
    const auto told = [](const Result<std::string>& half) {
      return half ? *half : fmt::format("(Not read: {})", half.error().message);
    };
    return result_of("video", fmt::format("Picture:\n{}\n\nSpeech:\n{}", told(seen), told(heard)));
  }

  // Tags are a reason to convert, since a title is often the file's name.
  bool can_go_as_it_is(const Service& service, const std::optional<ffmpeg::Probe>& probe) const {
    if (!file_.format.is_audio()) return false;
    if (probe && (probe->has_video || probe->has_tags || probe->seconds > longest_part)) return false;
    if (service.provider == "openai") return file_.size <= max_openai_bytes;
    return file_.format.extension != "ogg" && file_.format.extension != "m4a";
  }

  Result<std::string> transcribe(const std::optional<ffmpeg::Probe>& probe, const std::string& hint) {
    const Service service = TRY(choose_service(setup_.config, "extract"));
    std::vector<std::string> texts;
    if (can_go_as_it_is(service, probe)) {
      texts.push_back(TRY(recognise(service, file_, hint)));
    } else {
      TRY(ffmpeg::require("Audio of this size or format"));
      if (!probe) return fail(Code::invalid_arguments, "The audio is damaged.");
      for (std::optional<double> start = 0; start;) {
        std::optional<double> end;
        Result<std::string> heard = [&]() -> Result<std::string> {
          if (probe->seconds - *start > longest_part + 1)
            end = TRY(ffmpeg::pause_before(file_, *start + longest_part, cancel_));
          context_.progress(fmt::format("From {} of {}\n", clock_time(*start), clock_time(probe->seconds)));
          return recognise(service,
                           TRY(ffmpeg::speech_part(file_, *start, end ? std::optional(*end - *start) : end, cancel_)),
                           hint);
        }();
        if (!heard && *start > 0 && !cancel_.stop_requested()) {  // the earlier parts are paid for
          texts.push_back(fmt::format("(Not read from {} on: {})", clock_time(*start), heard.error().message));
          break;
        }
        texts.push_back(TRY(std::move(heard)));
        start = end;
      }
    }
    std::erase(texts, "");
    return texts.empty() ? "(No speech was heard.)" : join(texts, "\n");
  }

  Result<std::string> recognise(const Service& service, const File& audio, const std::string& hint) {
    const bool whisper = service.provider == "whisper";
    Call call{.url = whisper ? "/inference" : "/audio/transcriptions",
              .form = {whisper ? os::FormField{"language", "auto"} : os::FormField{"model", service.model},
                       {"response_format", "json"}},
              .timeout = std::chrono::hours(1)};
    if (!hint.empty()) call.form.push_back({"prompt", hint});
    call.form.push_back(audio.as_field("file"));
    call.on_sent = [&, shown = std::uint64_t{0}](std::uint64_t sent) mutable {
      const std::uint64_t quarters = sent * 4 / std::max<std::uint64_t>(audio.size, 1);
      if (std::exchange(shown, quarters) == quarters) return;
      context_.progress(quarters < 4 ? fmt::format("Sent {} of {}\n", byte_size(sent), byte_size(audio.size))
                                     : fmt::format("Waiting for {}\n", service.provider));
    };
    const Json reply = TRY(ask_json(service, call, cancel_));
    if (!at(reply, "text").is_string()) return unexpected_reply(service, "a text", reply);
    return std::string(trim(text_at(reply, "text")));
  }

  const Setup& setup_;
  const File& file_;
  const std::string prompt_;
  CallContext& context_;
  const Cancel& cancel_;
};

}  // namespace

Tool extract_tool(const SharedSetup& setup) {
  const auto prepare = [setup](const Json& arguments, CallContext&) -> Result<Prepared> {
    const std::string path = TRY(setup->workspace.resolve(text_at(arguments, "path"), Access::read)).beneath;
    const std::string prompt(trim(text_at(arguments, "prompt")));
    return Prepared{.effects = {.tier = Tier::read, .plan_safe = true, .retry_safe = true, .reads = {path}},
                    .subject = escaped_name(path),
                    .run = [setup, path, prompt](CallContext& context) -> Result<ToolResult> {
                      const File file = TRY(File::open(setup->workspace, path, max_input_bytes));
                      return Extraction(*setup, file, prompt, context).run();
                    }};
  };
  return {.name = "media_extract_text",
          .summary = "text of an image, audio or video",
          .description = "Get the text in an image, the speech in audio, or both from a video. Up to 50 MiB.",
          .params = {{.name = "path", .required = true},
                     {.name = "prompt", .about = "What to look for in pictures; for audio, names and terms to expect"}},
          .tier = Tier::read,
          .lane = Lane::reads,
          .aliases = {"media.extract_text"},
          .prepare = prepare};
}

}  // namespace adze::media

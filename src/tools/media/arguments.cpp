#include "tools/media/arguments.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tools/media/ffmpeg.hpp"
#include "tools/media/shapes.hpp"
#include "workspace/image.hpp"
#include "workspace/names.hpp"

namespace adze::media {
namespace {

constexpr std::size_t max_prompt_characters = 4'000;
constexpr std::size_t max_speech_characters = 50'000;
constexpr double longest_video = 60;

Result<std::string> checked_words(std::string_view name, std::string_view given, std::size_t characters) {
  std::string words(trim(plain_text(given)));
  if (words.empty()) return fail(Code::invalid_arguments, "`{}` is empty.", name);
  if (count_characters(words) <= characters) return words;
  return fail(Code::invalid_arguments, "`{}` is longer than {} characters.", name, characters);
}

Result<> read_prompts(Draft& draft, std::string_view name, std::size_t characters = max_prompt_characters) {
  const Json& given = at(draft.arguments, name);
  for (const std::string& prompt : given.is_array() ? texts_of(given) : std::vector{text_of(given)}) {
    draft.order.prompts.push_back(TRY(checked_words(name, prompt, characters)));
  }
  return {};
}

Result<File> open_input(Draft& draft, std::string_view path, std::uint64_t max_bytes) {
  draft.reads.push_back(TRY(draft.workspace.resolve(path, Access::read)).beneath);
  return File::open(draft.workspace, draft.reads.back(), max_bytes);
}

Result<> add_image(Draft& draft, std::string_view path) {
  File image = TRY(open_input(draft, path, max_image_bytes));
  if (!image.format.is_image() || image.format.extension == "gif") {
    return fail(Code::invalid_arguments, "{} is no PNG, JPEG or WebP image.", escaped_name(path));
  }
  draft.order.images.push_back(std::move(image));
  return {};
}

void allow_audio_outputs(Draft& draft) {
  draft.extensions = {"mp3", "wav", "flac", "ogg", "m4a"};
  if (draft.order.service.provider == "espeak") std::swap(draft.extensions[0], draft.extensions[1]);
}

Result<> read_image(Draft& draft) {
  Order& order = draft.order;
  draft.extensions = {"png", "jpg", "webp"};
  TRY(read_prompts(draft, "prompts"));
  if (const std::string& style = text_at(draft.arguments, "style"); !trim(style).empty()) {
    const std::string words = TRY(checked_words("style", style, max_prompt_characters));
    for (std::string& prompt : order.prompts) prompt += "\n\nStyle: " + words;
  }
  order.aspect_ratio = text_at(draft.arguments, "aspect_ratio");

  const std::string& task = text_at(draft.arguments, "task_type");
  const std::vector<std::string> images = texts_of(at(draft.arguments, "images"));
  order.try_on = task == "try_on";
  if (task == "edit" && images.empty()) return fail(Code::invalid_arguments, "`edit` needs `images` to start from.");
  if (order.try_on && images.size() != 2) {
    return fail(Code::invalid_arguments, "`try_on` needs two `images`: the person, then the garment.");
  }
  if (order.try_on && order.service.provider == "fal") order.service.model = draft.config.try_on_model;
  for (const std::string& path : images) TRY(add_image(draft, path));
  return {};
}

Result<> read_speech(Draft& draft) {
  Order& order = draft.order;
  allow_audio_outputs(draft);
  TRY(read_prompts(draft, "text", max_speech_characters));
  order.gender = text_at(draft.arguments, "gender");
  order.voice = order.gender == "male" ? draft.config.male_voice : draft.config.female_voice;
  order.language = replace_all(ascii_lower(trim(text_at(draft.arguments, "language"))), "_", "-");
  if (order.language.size() > 35 || order.language.starts_with('-') ||
      order.language.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    return fail(Code::invalid_arguments, "`language` must be a code such as en, de or pt-BR.");
  }
  if (speech_pieces(order.service.provider, order.prompts.front()).size() > 1) {
    draft.needs_ffmpeg = "Joining the parts of so long a text";
  }
  return {};
}

Result<> read_music(Draft& draft) {
  allow_audio_outputs(draft);
  TRY(read_prompts(draft, "queries"));
  const std::string& given = text_at(draft.arguments, "lyrics");
  const std::string lyrics = trim(given).empty() ? "" : TRY(checked_words("lyrics", given, max_speech_characters));
  constexpr double seconds_a_line = 4;
  const double usual = std::clamp(seconds_a_line * static_cast<double>(split_lines(lyrics).size()), 60.0, 500.0);
  draft.order.seconds = number_at(draft.arguments, "duration_seconds").value_or(usual);
  if (!lyrics.empty()) draft.order.song_chunks = TRY(song_chunks(lyrics, draft.order.seconds));
  return {};
}

Result<> read_sound(Draft& draft) {
  allow_audio_outputs(draft);
  draft.order.seconds = number_at(draft.arguments, "duration_seconds").value_or(0);
  return read_prompts(draft, "prompt");
}

Result<> add_soundtrack(Draft& draft, std::string_view path) {
  const File& audio = draft.order.audio.emplace(TRY(open_input(draft, path, max_input_bytes)));
  draft.needs_ffmpeg = "A video with `audio`";
  const auto found = ffmpeg::probe(audio, draft.cancel);
  if (!found && found.error().code == Code::unavailable) return {};
  if (!found && found.error().code != Code::invalid_arguments) return std::unexpected(found.error());
  if (!found || !found->has_audio) return fail(Code::invalid_arguments, "{} holds no audio.", escaped_name(path));
  draft.order.seconds = std::clamp(found->seconds, 1.0, longest_video);
  return {};
}

Result<> read_video(Draft& draft) {
  Order& order = draft.order;
  draft.extensions = {"mp4"};
  TRY(read_prompts(draft, "prompt"));
  order.seconds = 5;
  if (const std::string& path = text_at(draft.arguments, "image"); !path.empty()) TRY(add_image(draft, path));
  if (const std::string& path = text_at(draft.arguments, "audio"); !path.empty()) TRY(add_soundtrack(draft, path));
  order.seconds = number_at(draft.arguments, "duration_seconds").value_or(order.seconds);
  const ClipPlan plan = plan_clips(order.service.model, order.seconds, !order.images.empty());
  if (plan.seconds != order.seconds && !order.audio) {
    draft.needs_ffmpeg = fmt::format("Making {:g} s of video from clips of {} s", order.seconds, plan.seconds);
  }
  return {};
}

Param length_param(double least, double most, std::string about = "") {
  return {.name = "duration_seconds", .type = Type::number, .about = std::move(about), .min = least, .max = most};
}

Param prompts_param(std::string name, std::string about) {
  return {
      .name = std::move(name), .type = Type::array, .about = std::move(about), .required = true, .min = 1, .max = 10};
}

Generator image_generator() {
  Param aspect_ratio{.name = "aspect_ratio"};
  for (const Canvas& canvas : canvases) aspect_ratio.choices.emplace_back(canvas.aspect_ratio);
  return {"make or edit images",
          "Make images from words, edit images, or dress a person in a garment.",
          {prompts_param("prompts", "An image each"),
           {.name = "style", .about = "Applies to all prompts"},
           aspect_ratio,
           {.name = "task_type", .choices = {"text_image", "edit", "try_on"}},
           {.name = "images",
            .type = Type::array,
            .about = "Paths of the images to start from; for try_on the person, then the garment",
            .max = 16}},
          read_image};
}

}  // namespace

Generator generator_for(std::string_view category) {
  const Param prompt{.name = "prompt", .required = true};
  if (category == "image") return image_generator();
  if (category == "audio") {
    return {"text to speech",
            "Speak a text into an audio file.",
            {{.name = "text", .required = true},
             {.name = "gender", .choices = {"female", "male"}},
             {.name = "language", .about = "A code such as en or pt-BR"}},
            read_speech};
  }
  if (category == "music") {
    return {"compose music",
            "Compose music, with or without lyrics.",
            {prompts_param("queries", "A track each: genre, mood, instruments, tempo"),
             {.name = "lyrics", .about = "Verses between empty lines, with labels such as [Chorus]"},
             length_param(30, 500)},
            read_music};
  }
  if (category == "sound")
    return {"make a sound effect", "Make a sound effect.", {prompt, length_param(1, 30)}, read_sound};
  return {"make a video",
          "Make a video. A long one is cut together from several shots.",
          {prompt,
           length_param(1, longest_video, "Default: the audio's length, or 5"),
           {.name = "image", .about = "Path of the first frame"},
           {.name = "audio", .about = "Path of the soundtrack"}},
          read_video};
}

}  // namespace adze::media

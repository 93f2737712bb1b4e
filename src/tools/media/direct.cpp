// The providers that answer with the file itself.
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/run.hpp"
#include "tools/media/order.hpp"
#include "tools/media/shapes.hpp"

namespace adze::media {
namespace {

std::string voice_of(const Order& order, std::string_view female, std::string_view male) {
  return order.voice.empty() ? std::string(order.gender == "male" ? male : female) : order.voice;
}

// espeak-ng reads "[[" as the start of phonemes, and control characters as commands.
std::string as_mere_words(std::string_view text) {
  std::string words;
  for (const char c : text) {
    if (c == '[' && words.ends_with('[')) words += ' ';
    words += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
  }
  return words + '\n';
}

std::string espeak_program() { return os::find_program("espeak-ng").value_or("espeak-ng"); }

// A variant counts only after a voice's own file name, and is lost after a language's code.
Result<std::string> espeak_voice(const std::string& language, const Cancel& cancel) {
  const os::Finished listing = TRY(os::run({.arguments = {espeak_program(), "--voices=" + language}}, {}, cancel));
  if (listing.cancelled) return cancelled();
  for (const std::string_view line : split_lines(listing.out)) {  // the best first
    std::vector<std::string_view> columns = split(line, ' ');
    std::erase(columns, "");
    if (columns.size() < 5 || !parse_integer(columns[0])) continue;
    // Those are voices of MBROLA, another program, and the variants.
    if (!columns[4].starts_with("mb/") && !columns[4].starts_with("!v/")) return std::string(columns[4]);
  }
  return fail(Code::invalid_arguments,
              "espeak-ng has no language `{}`. Give a code such as en, de or pt-BR; `espeak-ng --voices` lists them.",
              language);
}

constexpr std::string_view name_a_voice =
    " The user can name a voice's id in media.audio.female_voice and media.audio.male_voice.";

// ElevenLabs retires its own voices, so none is built in. A person's clone is not taken while there is another.
Result<std::string> listed_voice(const Order& order, const Cancel& cancel) {
  const Call call{.method = "GET",
                  .url = order.service.base_url.ends_with("/v1") ? "/voices" : "/v1/voices",
                  .repeat = Repeat::freely};
  const auto listing = ask_json(order.service, call, cancel);
  if (!listing) return fail(listing.error().code, "{}{}", listing.error().message, name_a_voice);
  const auto fitness = [&](const Json& voice) {
    return std::pair(at(voice, "category") != "cloned",
                     at(at(voice, "labels"), "gender") == (order.gender == "male" ? "male" : "female"));
  };
  const auto& voices = list_at(*listing, "voices");
  if (voices.empty()) return fail(Code::unavailable, "This ElevenLabs account has no voice.{}", name_a_voice);
  return text_at(*std::ranges::max_element(voices, {}, fitness), "voice_id");
}

Result<File> ask_elevenlabs(const Order& order, std::string_view path, Json body, const Cancel& cancel) {
  body["model_id"] = order.service.model;
  return ask_file(order.service,
                  {.url = fmt::format("{}{}?output_format=mp3_44100_128",
                                      order.service.base_url.ends_with("/v1") ? "" : "/v1", path),
                   .body = std::move(body)},
                  cancel);
}

}  // namespace

Result<File> espeak_speech(const Order& order, std::string_view text, const Cancel& cancel) {
  std::string voice = order.language.empty() ? "en" : TRY(espeak_voice(order.language, cancel));
  if (!order.gender.empty() || !order.voice.empty()) voice += "+" + voice_of(order, "f3", "m3");
  const std::string words = as_mere_words(text);
  os::Fd output = TRY(os::open_scratch_file());
  const os::Finished finished =
      TRY(os::run({.arguments = {espeak_program(), "-v", voice, "-b", "1", "--stdin", "-w", "/dev/fd/3"}},
                  {.input = words, .timeout = std::chrono::minutes(10), .more_descriptors = {output.get()}}, cancel));
  if (finished.cancelled) return cancelled();

  File file = TRY(File::from(std::move(output)));
  if (finished.exit_code == 0 && file.size > 0) return file;
  return fail(Code::failed, "espeak-ng failed: {}", excerpt(finished.err, 300));
}

Result<File> openai_speech(const Order& order, std::string_view text, const Cancel& cancel) {
  Json body{{"model", order.service.model},
            {"input", text},
            {"voice", voice_of(order, "marin", "cedar")},
            {"response_format", "mp3"}};
  if (!order.language.empty() && !order.service.model.starts_with("tts-1")) {
    body["instructions"] = fmt::format("Speak as a native speaker of the language `{}` does.", order.language);
  }
  auto made = ask_file(order.service, {.url = "/audio/speech", .body = std::move(body)}, cancel);
  if (!made && made.error().code == Code::failed && !made.error().transient) {
    made.error().message +=
        " OpenAI's own speech models end on 2027-01-06. media.audio.provider can name another provider, and "
        "media.audio.base_url a compatible server.";
  }
  return made;
}

Result<File> openai_image(const Order& order, const std::string& prompt, const Cancel& cancel) {
  constexpr std::string_view try_on = "Show the person of the first image wearing the garment of the second. ";
  Json fields{{"model", order.service.model},
              {"prompt", fmt::format("{}{}", order.try_on ? try_on : "", prompt)},
              {"output_format", order.extension == "jpg" ? "jpeg" : order.extension}};
  if (const Canvas* canvas = find_canvas(order.aspect_ratio)) {
    fields["size"] = fmt::format("{}x{}", canvas->width, canvas->height);
  }
  Call call{.url = order.images.empty() ? "/images/generations" : "/images/edits"};
  if (order.images.empty()) {
    call.body = std::move(fields);
  } else {
    for (const auto& [name, value] : members_of(fields)) call.form.push_back({name, text_of(value)});
    for (const File& image : order.images) {
      call.form.push_back(image.as_field(order.images.size() == 1 ? "image" : "image[]"));
    }
  }
  const Json reply = TRY(ask_json(order.service, call, cancel));
  const std::string bytes = from_base64(text_at(at(at(reply, "data"), 0), "b64_json")).value_or("");
  if (bytes.empty()) return unexpected_reply(order.service, "an image", reply);
  return File::holding(bytes);
}

Result<File> elevenlabs_speech(const Order& order, std::string_view text, const Cancel& cancel) {
  Json body{{"text", text}};
  // That model takes no code, and tells the language by the text.
  if (!order.language.empty() && !order.service.model.ends_with("multilingual_v2")) {
    body["language_code"] = order.language.substr(0, order.language.find('-'));
  }
  const std::string voice = order.voice.empty() ? TRY(listed_voice(order, cancel)) : order.voice;
  auto made = ask_elevenlabs(order, "/text-to-speech/" + os::percent_encode(voice), std::move(body), cancel);
  if (!made && ascii_lower(made.error().message).contains("voice")) made.error().message += name_a_voice;
  return made;
}

Result<File> elevenlabs_music(const Order& order, const std::string& prompt, const Cancel& cancel) {
  if (order.song_chunks.is_null()) {
    return ask_elevenlabs(order, "/music",
                          {{"prompt", prompt}, {"music_length_ms", std::llround(order.seconds * 1000)}}, cancel);
  }
  Json body;
  for (Json& chunk : body["composition_plan"]["chunks"] = order.song_chunks) {
    chunk["positive_styles"] = Json::array({prompt});
    chunk["negative_styles"] = Json::array();
  }
  return ask_elevenlabs(order, "/music", std::move(body), cancel);
}

Result<File> elevenlabs_sound(const Order& order, const std::string& prompt, const Cancel& cancel) {
  Json body{{"text", prompt}};
  if (order.seconds > 0) body["duration_seconds"] = order.seconds;
  return ask_elevenlabs(order, "/sound-generation", std::move(body), cancel);
}

}  // namespace adze::media

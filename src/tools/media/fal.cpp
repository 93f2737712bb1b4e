#include "tools/media/fal.hpp"

#include "tools/media/ffmpeg.hpp"
#include "tools/media/shapes.hpp"

namespace adze::media::fal {
namespace {

constexpr Millis answer_timeout = std::chrono::seconds(30);

Result<std::string> upload(const Service& service, const File& file, const Cancel& cancel) {
  Service storage = service;  // another base URL stands for both hosts
  if (storage.base_url == "https://queue.fal.run") storage.base_url = "https://rest.fal.ai";
  const Json place =
      TRY(ask_json(storage,
                   {.url = "/storage/upload/initiate?storage_type=fal-cdn-v3",
                    .body = {{"content_type", file.format.mime_type}, {"file_name", file.neutral_name()}},
                    .repeat = Repeat::freely,
                    .timeout = answer_timeout},
                   cancel));
  const std::string& url = text_at(place, "upload_url");
  if (url.empty() || text_at(place, "file_url").empty()) return unexpected_reply(storage, "a place to upload", place);
  TRY(ask_json(storage, {.method = "PUT", .url = url, .upload = &file, .repeat = Repeat::freely, .with_key = false},
               cancel));
  return text_at(place, "file_url");
}

Submission image_submission(const Order& order, const std::string& prompt, const std::vector<std::string>& images) {
  const std::string& model = order.service.model;
  if (order.try_on && model.contains("kolors")) {
    return {model, {{"human_image_url", images[0]}, {"garment_image_url", images[1]}}};
  }
  Submission submission{model, {{"output_format", order.extension == "jpg" ? "jpeg" : "png"}}};
  Json& input = submission.input;
  if (order.try_on) {
    input["model_image"] = images[0];
    input["garment_image"] = images[1];
    return submission;
  }
  input["prompt"] = prompt;
  if (const Canvas* canvas = find_canvas(order.aspect_ratio); canvas != nullptr && model.contains("flux")) {
    input["image_size"] = {{"width", canvas->width}, {"height", canvas->height}};
  } else if (canvas != nullptr) {
    input["aspect_ratio"] = order.aspect_ratio;
  }
  if (!images.empty()) input["image_urls"] = images;
  if (!images.empty() && !model.ends_with("/edit")) submission.endpoint += "/edit";
  return submission;
}

Result<std::vector<Submission>> clip_submissions(const Order& order, const std::vector<std::string>& images,
                                                 const Cancel& cancel) {
  constexpr double shortest_audio = 3;
  const ClipPlan plan = plan_clips(order.service.model, order.seconds, !images.empty());
  const double share = order.seconds / static_cast<double>(plan.count);
  std::vector<Submission> clips;
  for (std::size_t i = 0; i < plan.count; ++i) {
    const std::string shot = plan.count == 1 ? "" : fmt::format("\n\nThis is shot {} of {}.", i + 1, plan.count);
    Json input{{"prompt", order.prompts.front() + shot}, {"duration", plan.duration}};
    if (!images.empty()) input[std::string(plan.image_field)] = images.front();
    if (order.audio && plan.follows_audio) {
      const File part = TRY(ffmpeg::audio_part(*order.audio, share * static_cast<double>(i),
                                               std::max<double>(plan.seconds, shortest_audio), cancel));
      input["audio_url"] = TRY(upload(order.service, part, cancel));
    }
    clips.push_back({plan.endpoint, std::move(input)});
  }
  return clips;
}

Result<> wait_in_queue(const Service& service, const Ticket& ticket,
                       const std::function<void(std::string_view)>& on_pending, const Cancel& cancel) {
  const Call look{.method = "GET", .url = ticket.status_url, .repeat = Repeat::freely, .timeout = answer_timeout};
  for (Millis pause(100);; pause = std::min(pause * 3 / 2, Millis(2000))) {
    const Json reply = TRY(ask_json(service, look, cancel));
    const std::string& status = text_at(reply, "status");
    if (status == "COMPLETED") return {};
    if (status != "IN_QUEUE" && status != "IN_PROGRESS") {
      auto puzzled = unexpected_reply(service, "a known status", reply);
      puzzled.error().transient = status.empty();  // such as a network's login page
      return puzzled;
    }
    on_pending(status == "IN_PROGRESS"
                   ? "in progress"
                   : fmt::format("in the queue, at position {}", integer_at(reply, "queue_position")));
    if (!sleep_until(after(pause), cancel)) return cancelled();
  }
}

}  // namespace

Result<std::vector<std::vector<Submission>>> submissions_for(const Order& order, const Cancel& cancel) {
  std::vector<std::string> images;
  images.reserve(order.images.size());
  for (const File& image : order.images) images.push_back(TRY(upload(order.service, image, cancel)));
  std::vector<std::vector<Submission>> items;
  for (const std::string& prompt : order.prompts) {
    auto& submissions = items.emplace_back();
    if (order.category == "video") {
      submissions = TRY(clip_submissions(order, images, cancel));
    } else {
      submissions.push_back(image_submission(order, prompt, images));
    }
  }
  return items;
}

Result<Ticket> submit(const Service& service, const Submission& submission, const Cancel& cancel) {
  const Json reply = TRY(ask_json(
      service,
      {.url = "/" + os::percent_encode(submission.endpoint, "/"), .body = submission.input, .timeout = answer_timeout},
      cancel));
  Ticket ticket{text_at(reply, "status_url"), text_at(reply, "response_url"), text_at(reply, "cancel_url")};
  if (ticket.status_url.empty() || ticket.response_url.empty()) return unexpected_reply(service, "a ticket", reply);
  return ticket;
}

Result<File> fetch(const Service& service, const Ticket& ticket,
                   const std::function<void(std::string_view)>& on_pending, const Cancel& cancel) {
  TRY(wait_in_queue(service, ticket, on_pending, cancel));
  const Json result = TRY(ask_json(
      service, {.method = "GET", .url = ticket.response_url, .repeat = Repeat::for_result, .timeout = answer_timeout},
      cancel));
  for (const Json* file : {&at(result, "video"), &at(result, "image"), &at(at(result, "images"), 0)}) {
    if (const std::string& url = text_at(*file, "url"); !url.empty()) {
      return ask_file(service, {.method = "GET", .url = url, .repeat = Repeat::freely, .with_key = false}, cancel);
    }
  }
  return unexpected_reply(service, "a file", result);
}

void withdraw(const Service& service, const Ticket& ticket, const Cancel& cancel) {
  (void)ask_json(service,
                 {.method = "PUT", .url = ticket.cancel_url, .repeat = Repeat::not_at_all, .timeout = Millis(10'000)},
                 cancel);
}

}  // namespace adze::media::fal

#include "tools/media/production.hpp"

#include <cmath>

#include "os/disk.hpp"
#include "tools/media/ffmpeg.hpp"
#include "tools/media/ledger.hpp"
#include "tools/media/outputs.hpp"
#include "tools/media/shapes.hpp"

namespace adze::media {
namespace {

constexpr std::string_view soundtrack_file = "soundtrack";

Result<Service> with_key(Service service, const KeyFinder& find_key) {
  service.key = TRY(key_for(find_key, service.provider));
  return service;
}

}  // namespace

Production::Production(const JobStore& store, KeyFinder find_key, Job job, std::shared_ptr<const Order> order)
    : store_(store), find_key_(std::move(find_key)), order_(std::move(order)), job_(std::move(job)) {}

void Production::run(const Cancel& stop) {
  service_ = order_ ? order_->service : with_key(job_.service, find_key_);
  const auto is_called_off = [path = store_.file(job_.id, cancel_file)] { return os::exists(path); };
  if (!is_called_off()) {
    CancelScope work(stop);
    const std::jthread watcher([&](const Cancel& done) {
      while (sleep_until(after(Millis(50)), done)) {
        if (is_called_off()) work.cancel();
      }
    });
    if (order_ && job_.service.provider == "fal") hand_in(work.token());
    finish_all(work.token());
  }
  for (std::size_t i = 0; i < job_.items.size() && is_called_off(); ++i) {
    if (job_.items[i].state != Item::State::open) continue;
    if (os::exists(store_.item_file(job_.id, i))) {  // made, and perhaps charged, just before
      settle(i, finish(i, stop), stop);
    } else {
      give_up(i, {Code::cancelled, "The job was cancelled."}, stop);
    }
  }
  if (!job_.is_open()) os::remove_file(store_.file(job_.id, soundtrack_file));
}

void Production::hand_in(const Cancel& cancel) {
  report("Handing the work to fal");
  const Result<> kept =
      order_->audio ? JobStore::keep(*order_->audio, store_.file(job_.id, soundtrack_file)) : Result<>();
  const auto submissions = kept ? fal::submissions_for(*order_, cancel) : std::unexpected(kept.error());
  for (std::size_t i = 0; i < job_.items.size(); ++i) {
    const Result<> queued = submissions ? hand_in(i, (*submissions)[i], cancel) : std::unexpected(submissions.error());
    if (!queued && !cancel.stop_requested()) give_up(i, queued.error(), cancel);
  }
}

Result<> Production::hand_in(std::size_t item, const std::vector<fal::Submission>& submissions, const Cancel& cancel) {
  for (const fal::Submission& submission : submissions) {
    const fal::Ticket ticket = TRY(fal::submit(*service_, submission, cancel));
    TRY(change(item, [&](Item& changed) {
      changed.tickets.push_back(ticket);
      changed.queued = changed.tickets.size() == submissions.size();
    }));
  }
  return {};
}

void Production::finish_all(const Cancel& cancel) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < job_.items.size() && !cancel.stop_requested(); i = next++) {
      if (job_.items[i].state == Item::State::open) settle(i, finish(i, cancel), cancel);
    }
  };
  // The smaller plans of ElevenLabs refuse requests that run side by side.
  const std::size_t at_once = job_.service.provider == "elevenlabs" ? 1 : std::min<std::size_t>(job_.items.size(), 4);
  std::vector<std::jthread> others;
  while (others.size() + 1 < at_once) others.emplace_back(work);
  work();
}

// Each step can be taken again after a crash.
Result<> Production::finish(std::size_t item, const Cancel& cancel) {
  const Path kept = store_.item_file(job_.id, item);
  if (!os::exists(kept)) {
    File file = TRY(job_.items[item].queued ? fetch(item, cancel) : make(item, cancel));
    const std::string wanted = extension_of(job_.items[item].path);
    if ((file.format.is_image() || file.format.is_audio()) && file.format.extension != wanted) {
      // Where that fails, the file is delivered as it is, under the ending that fits it.
      if (auto converted = ffmpeg::convert(file, wanted, cancel)) file = std::move(*converted);
    }
    if (auto stored = JobStore::keep(file, kept); !stored) {
      stored.error().transient = true;
      return stored;
    }
  }
  TRY(TRY(Ledger::open(store_)).charge(job_, item));
  return change(item, [](Item& changed) { changed.state = Item::State::ready; });
}

Result<File> Production::make(std::size_t item, const Cancel& cancel) {
  if (!order_) return fail(Code::interrupted, "adze ended before {} had made it. Ask again.", job_.service.provider);
  waiting_ = job_.service.provider != "espeak";
  report(fmt::format("{}: waiting for {}", about(item), job_.service.provider));
  const std::string& prompt = order_->prompts[item];
  if (job_.category == "image") return openai_image(*order_, prompt, cancel);
  if (job_.category == "music") return elevenlabs_music(*order_, prompt, cancel);
  if (job_.category == "sound") return elevenlabs_sound(*order_, prompt, cancel);
  return speak(cancel);
}

Result<File> Production::speak(const Cancel& cancel) {
  const std::string& provider = job_.service.provider;
  const auto say = provider == "espeak" ? espeak_speech : provider == "openai" ? openai_speech : elevenlabs_speech;
  const std::vector<std::string_view> pieces = speech_pieces(provider, order_->prompts.front());
  if (pieces.size() == 1) return say(*order_, pieces.front(), cancel);
  std::vector<File> parts;
  for (const std::string_view piece : pieces) {
    report(fmt::format("Part {} of {}: waiting for {}", parts.size() + 1, pieces.size(), provider));
    parts.push_back(TRY(say(*order_, piece, cancel)));
  }
  return ffmpeg::join_audio(parts, order_->extension, cancel);
}

Result<File> Production::fetch(std::size_t item, const Cancel& cancel) {
  const Service service = TRY(service_);
  const std::vector<fal::Ticket>& tickets = job_.items[item].tickets;
  std::vector<File> files;
  const auto on_pending = [&](std::string_view state) {
    const std::string clip =
        tickets.size() == 1 ? "" : fmt::format(", clip {} of {}", files.size() + 1, tickets.size());
    report(fmt::format("{}{}: {}", about(item), clip, state));
    waiting_ = true;
  };
  for (const fal::Ticket& ticket : tickets) files.push_back(TRY(fal::fetch(service, ticket, on_pending, cancel)));
  if (job_.category == "video") return cut_to_length(std::move(files), cancel);
  return std::move(files.front());
}

Result<File> Production::cut_to_length(std::vector<File> clips, const Cancel& cancel) {
  std::optional<File> soundtrack;
  if (const Path kept = store_.file(job_.id, soundtrack_file); os::exists(kept))
    soundtrack = TRY(File::from(TRY(os::open_to_read(kept))));
  if (clips.size() == 1 && !soundtrack) {
    const auto found = ffmpeg::probe(clips.front(), cancel);
    const double length = found ? found->seconds : plan_clips(job_.service.model, job_.seconds, false).seconds;
    if (std::abs(length - job_.seconds) < 0.2) return std::move(clips.front());
  }
  TRY(ffmpeg::require("Cutting the video to length"));
  report(clips.size() == 1 ? "Cutting the video to length" : fmt::format("Joining {} clips", clips.size()));
  return ffmpeg::join_clips(clips, job_.seconds, soundtrack ? &*soundtrack : nullptr, cancel);
}

// What the provider has queued, or has made already, is not thrown away for trouble that may pass.
void Production::settle(std::size_t item, const Result<>& outcome, const Cancel& cancel) {
  if (outcome || cancel.stop_requested()) return;
  const Error& error = outcome.error();
  const bool may_pass = job_.items[item].queued && (error.transient || error.code == Code::unavailable);
  if (may_pass || os::exists(store_.item_file(job_.id, item))) {
    report(error.message);
  } else {
    give_up(item, error, cancel);
  }
}

void Production::give_up(std::size_t item, Error error, const Cancel& cancel) {
  for (const fal::Ticket& ticket : job_.items[item].tickets) {
    if (service_) fal::withdraw(*service_, ticket, cancel);
  }
  const auto saved = change(item, [&](Item& changed) {
    changed.state = Item::State::failed;
    changed.error = std::move(error);
  });
  if (!saved) report(saved.error().message);
}

Result<> Production::change(std::size_t item, const std::function<void(Item&)>& edit) {
  const Lock lock(mutex_);
  edit(job_.items[item]);
  return store_.save(job_);
}

void Production::report(std::string text) {
  const Lock lock(mutex_);
  if (text == reported_) return;
  reported_ = std::move(text);
  (void)os::replace_file(store_.file(job_.id, progress_file), reported_, os::Durable::no);
}

std::string Production::about(std::size_t item) const {
  return job_.items.size() == 1 ? "The " + job_.category : fmt::format("Item {} of {}", item + 1, job_.items.size());
}

}  // namespace adze::media

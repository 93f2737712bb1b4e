#include <deque>
#include "core/transcript.hpp"
#include "fuzz/target.hpp"
#include "session/log_format.hpp"

namespace adze::fuzz {
namespace {

// A log that is only read.
class BytesLog final : public SessionLog {
 public:
  explicit BytesLog(std::string_view bytes) : bytes_(bytes) {}
  const std::string& id() const override { return id_; }
  Result<> append(std::string_view /*entry*/) override { return {}; }
  std::string latest_id() const override { return ""; }
  Result<> flush() override { return {}; }
  Result<> sync() override { return {}; }
  Result<> replay(const OnEntry& on_entry, std::string_view holding) override {
    TRY(log_format::scan([this](const auto& on_piece) { return on_piece(bytes_); }, holding, on_entry));
    return {};
  }
  Result<> rewind_to_before(std::string_view /*entry_id*/) override { return {}; }
  Result<> put_blob(const std::string& /*name*/, std::string_view /*bytes*/) override { return {}; }
  Result<std::string> get_blob(const std::string& /*name*/) override { return fail(Code::not_found, "none"); }

 private:
  std::string id_ = "fuzz";
  std::string_view bytes_;
};

void load_log(std::string_view bytes) {
  const auto transcript = Transcript::open(std::make_unique<BytesLog>(bytes));
  require(transcript.has_value(), "any bytes load");
  std::deque<std::string> awaited;
  for (const auto& message : (*transcript)->request().messages) {
    require((message->role == Role::tool) == !awaited.empty(), "results follow their calls at once");
    if (message->role == Role::tool) {
      require(message->call_id == awaited.front(), "results are in call order");
      awaited.pop_front();
    }
    require(!message->text.empty() || !message->calls.empty() || !message->images.empty(), "no message is empty");
    for (const ToolCall& call : message->calls) awaited.push_back(call.id);
  }
  require(awaited.empty(), "each call has a result");
}

const Target log_target(
    "log", load_log,
    {R"({"type":"session","version":1}
{"id":"00000000000a","parent":"000000000000","time":1,"type":"prefix","system":"s","tools":[{"name":"t","parameters":"{}"}]}
{"id":"00000000000b","parent":"00000000000a","time":1,"type":"user","text":"go","images":[{"blob":"x"}]}
{"id":"00000000000c","parent":"00000000000b","time":1,"type":"assistant","calls":[{"call_id":"a","name":"t","arguments":"{}"},{"call_id":"b","name":"t"}],"usage":{"input_tokens":9}}
{"id":"00000000000d","parent":"00000000000c","time":1,"type":"tool","call_id":"b","text":"r"}
{"id":"00000000000e","parent":"00000000000d","time":1,"type":"state","key":"k","value":1}
{"id":"00000000000f","parent":"00000000000e","time":1,"type":"model","model":"m"}
)",
     R"({"id":"00000000000a","parent":"000000000000","time":1,"type":"history","messages":[{"type":"assistant","calls":[{"call_id":"a"}]},{"type":"tool","call_id":"a","text":"r"}]})"});

}  // namespace
}  // namespace adze::fuzz

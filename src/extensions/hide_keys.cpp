#include "extensions/hide_keys.hpp"
#include "base/text.hpp"

namespace adze {
namespace {

void hide_keys_in_json(Json& value, const std::vector<std::string>& keys) {
  if (value.is_string()) hide_keys_in(value.get_ref<std::string&>(), keys);
  if (!value.is_structured()) return;
  for (Json& inner : value) hide_keys_in_json(inner, keys);
}

class HideKeys final : public Extension {
 public:
  explicit HideKeys(std::function<std::vector<std::string>()> keys) : keys_(std::move(keys)) {}

  void after_call(const CallView& /*view*/, ToolResult& result) override {
    const std::vector<std::string> keys = keys_();
    if (keys.empty()) return;
    hide_keys_in(result.text, keys);
    hide_keys_in(result.diff, keys);
    hide_keys_in_json(result.data, keys);
  }

 private:
  std::function<std::vector<std::string>()> keys_;
};

}  // namespace

void hide_keys_in(std::string& text, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    if (text.contains(key)) text = replace_all(text, key, "[hidden key]");
  }
}

std::shared_ptr<Extension> hide_keys(std::function<std::vector<std::string>()> keys) {
  return std::make_shared<HideKeys>(std::move(keys));
}

}  // namespace adze

// `--output-schema`: the main agent may stop only with an answer that fits.
#pragma once

#include "core/extension.hpp"
#include "core/json_schema.hpp"

namespace adze {

class OutputSchema final : public Extension {
 public:
  // `text` is the schema as the model is to see it.
  OutputSchema(JsonSchema schema, std::string text) : schema_(std::move(schema)), text_(std::move(text)) {}

  // The answer as it was written, on one line; empty until one has fitted. A Json would sort its keys, and round its
  // long numbers.
  const std::string& output() const { return output_; }

  Result<> before_turn(AgentContext& agent, const Message* prompt, const Cancel& cancel) override;
  Result<Objection> before_stop(AgentContext& agent, const std::string& answer, const Cancel& cancel) override;

 private:
  JsonSchema schema_;
  std::string text_;
  int failures_ = 0;
  std::string output_;
};

}  // namespace adze

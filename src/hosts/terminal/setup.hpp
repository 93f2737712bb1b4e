// What is settled with the person before a session can start.
#pragma once

#include "app/models.hpp"
#include "hosts/terminal/bridge.hpp"

namespace adze::terminal {

// Shows the project's own settings, if they wait for trust, and asks. True when they are trusted now.
Result<bool> offer_trust(const Settings& settings, Bridge& bridge, const Cancel& cancel);

// Connects as `choice` says. Where there is no way to a model and none was named, the person picks one, and `choice`
// tells which.
Result<std::shared_ptr<Model>> first_model(const Settings& settings, ModelChoice& choice, Bridge& bridge,
                                           const Cancel& cancel);

// Asks for the provider's key and saves it, if it needs one and has none.
Result<> ensure_key(const Settings& settings, const std::string& provider, Bridge& bridge, const Cancel& cancel);

}  // namespace adze::terminal

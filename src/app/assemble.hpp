// From a host's options to a session that is ready for its first turn.
#pragma once

#include "app/runtime.hpp"

namespace adze {

// `host` must outlive the runtime. `invalid_arguments` means bad flags or settings, or no way to any model.
Result<std::unique_ptr<Runtime>> assemble(Options options, Host& host, const Cancel& cancel);

}  // namespace adze

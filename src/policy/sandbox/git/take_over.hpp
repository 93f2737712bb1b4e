// Carries what a command did in its private git folder over into the real one. Only the difference is carried, so what
// the user's own git did meanwhile stays.
#pragma once

#include "policy/sandbox/git/real_git.hpp"

namespace adze {

// For each thing that is left out or kept elsewhere, a sentence for the model and the user.
using Remarks = std::vector<std::string>;

// `before` is what the command started from.
Result<> take_over_refs(const RealGit& git, const GitRefs& real, const GitRefs& before, const GitRefs& after,
                        Remarks& remarks);
Result<> take_over_index(const RealGit& git, const RealGit::Index& before, const RealGit::Index& after,
                         Remarks& remarks);

// Whether such a file of an operation that is under way can make no later git run a program.
bool is_harmless_state(std::string_view name, std::string_view content);

}  // namespace adze

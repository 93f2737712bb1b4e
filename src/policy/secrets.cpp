#include "policy/secrets.hpp"

#include <algorithm>
#include "os/environment.hpp"

namespace adze {

std::vector<Path> secret_places(const Workspace& workspace) {
  const Path home = os::home_folder();
  const Path settings = os::config_folder().parent_path();
  std::vector<Path> places = {os::config_folder(), os::data_folder()};
  // These are protected names, so files.unprotect lifts them.
  for (const char* name : {".ssh", ".aws", ".netrc", ".npmrc", ".pypirc", ".git-credentials", ".env"}) {
    if (workspace.is_protected(name)) places.push_back(home / name);
  }
  for (const char* name :
       {".gnupg", ".kube", ".docker", ".azure", ".password-store", ".pgpass", ".vault-token", ".cargo/credentials",
        ".cargo/credentials.toml", ".gem/credentials", ".local/share/keyrings", ".cache/huggingface/token"}) {
    places.push_back(home / name);
  }
  for (const char* name : {"credentials", "credentials.toml"}) {
    if (const auto cargo = os::variable("CARGO_HOME")) places.push_back(Path(*cargo) / name);
  }
  for (const char* name : {"gh", "gcloud", "git/credentials"}) places.push_back(settings / name);
  for (Path& place : places) place = real_path(place);
  return places;
}

}  // namespace adze

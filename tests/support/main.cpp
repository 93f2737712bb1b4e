#include <gtest/gtest.h>

#include <cstdlib>

#include "os/keeper.hpp"
#include "os/signals.hpp"
#include "support/scratch.hpp"

// Run it from the root of the checkout, where tests/data is.
int main(int argc, char** argv) {
  adze::os::prepare_process();
  if (!adze::os::start_keeper()) return 1;
  testing::InitGoogleTest(&argc, argv);

  // No test may see or change the files and keys of whoever runs it.
  const adze::test::Scratch home;
  const adze::os::SessionEnvironment whole;
  for (const auto& [name, value] : adze::os::child_environment({}, &whole)) {
    if (name != "PATH" && !name.starts_with("GTEST_") && !name.ends_with("SAN_OPTIONS")) ::unsetenv(name.c_str());
  }
  ::setenv("HOME", home.path().c_str(), 1);
  ::setenv("LANG", "C.UTF-8", 1);

  const int code = RUN_ALL_TESTS();
  adze::os::stop_keeper();
  return code;
}

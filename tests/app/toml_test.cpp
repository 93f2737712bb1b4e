#include "base/toml.hpp"

#include <gtest/gtest.h>

namespace adze {
namespace {

TEST(Toml, SettingAValueKeepsEveryOtherByte) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "[a]\nb = true\n"},
      {"# é\nx = 1", "# é\nx = 1\n\n[a]\nb = true\n"},
      {"\xEF\xBB\xBF"
       "a = { é1 = 0 }",
       ""},
      {"\xEF\xBB\xBF"
       "a.b = false # c\n",
       "\xEF\xBB\xBF"
       "a.b = true # c\n"},
      {"a = { c = \"é\", b = [\n1,\n] } # d\n", "a = { c = \"é\", b = true } # d\n"},
      {"[a] # t\r\nc = 1\r\n[z]\r\n", "[a] # t\r\nb = true\r\nc = 1\r\n[z]\r\n"},
      {"a.c = 1\n[z]\n", "a.b = true\na.c = 1\n[z]\n"},
      {"a = {}", "a = { b = true }"},
      {"a = 1", ""},
  };
  for (const auto& [before, after] : cases)
    EXPECT_EQ(with_toml_value(before, "a.b", true).value_or(""), after) << before;
}

TEST(Toml, AHeaderWithoutAKeyIsRefused) {
  for (const char* text : {"[=]", "[[.]]", "[\n"}) EXPECT_FALSE(parse_toml(text)) << text;
}

TEST(Toml, KeysThatWouldOverflowTheStackAreRefused) {
  std::string key;
  for (int n = 0; n < 100'000; ++n) key += "a.";
  EXPECT_FALSE(parse_toml(key + "a = 1"));
  EXPECT_FALSE(parse_toml("x = {" + key + "a = 1}"));
}

}  // namespace
}  // namespace adze

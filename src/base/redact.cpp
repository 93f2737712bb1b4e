#include "base/redact.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/text.hpp"

namespace adze {
namespace {

// The first group of `pattern` is the secret.
struct SecretForm {
  std::string_view pattern;
  bool (*is_secret)(std::string_view) = nullptr;  // for a pattern that ordinary text fits too
};

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

bool has_digit(std::string_view text) { return has_any(text, "0123456789"); }

// `$TOKEN`, `<your key>`, `env(KEY)` and `~/.netrc` tell where a secret is, which is worth keeping.
bool is_literal(std::string_view value) {
  static const RE2 reference(
      R"(["']?(?:\$\{?[A-Z_]+\}?|\$\(.*|<.*|\{\{.*|\[redacted\].*|(?:~|\.\.?)/.*|[\w.]+[(\[](?:[A-Z)].*)?|)"
      R"((?:[A-Za-z_]+\.)+(?i:[a-z_]*(?:token|key|secret|password))|)"
      R"((?:process\.)?env\..*|(?i:true|false|null|none))["']?[.,;]?)");
  return !RE2::FullMatch(value, reference);
}

// Tells "the password is hunter2" from "the password is required".
bool is_no_word(std::string_view value) {
  static const RE2 word(R"(\(?(?:\pL\p{Ll}{0,18}(?:[-'/]\p{Ll}+)*|[A-Z_]+|\d{1,3}|1Password)[.,;:!?)]*)");
  return is_literal(value) && !RE2::FullMatch(value, word);
}

// For a name that is often no secret's, such as `key`. Paths and URLs have digits too.
bool looks_random(std::string_view value) {
  static const RE2 token(R"(["'`]?[A-Za-z0-9][\w+/=!-]{7,}["'`]?[.,;]?)");
  static const RE2 letter("[A-Za-z]");
  return has_digit(value) && RE2::PartialMatch(value, letter) && RE2::FullMatch(value, token);
}

#define ADZE_PASSWORD "pass(?:word|wd|phrase|code)"
#define ADZE_SECRET_NAME                                                                            \
  "(?:" ADZE_PASSWORD                                                                               \
  "|[_.-](?:pwd|pass)|secret|token|credentials?|(?:api|access|secret|private|account|auth|signing|" \
  "encryption|license|master)[ _.-]?key)"
// The name may be in quotes, or in Markdown's bold or code.
#define ADZE_COLON R"(["'`*]{0,2}[ \t]*(?::|：)(?:\*\*)?[ \t]*)"
#define ADZE_SECRET_VALUE R"(("[^"\n]+"|'[^'\n]+'|`[^`\n]+`|\**[^\s"'`=:*][^\s"'`]*))"

constexpr auto secret_forms = std::to_array<SecretForm>({
    {R"((?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|$)))"},
    // Services that mark their keys.
    {R"((?:\b|_)(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}|)"
     R"((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|)"
     R"((?:hf|npm|gsk|nfp|sk)_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|tvly-[\w-]{16,}|fc-[0-9a-f]{32}|xai-\w{30,}|)"
     R"(do[por]_v1_\w{40,}|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-\w+|sk-(?:ant-|proj-|or-)[\w-]{16,}|sk-\w{20,}|)"
     R"(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))"},
    {R"(\b(sk-[\w-]{20,}))", has_digit},
    {R"((?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,}))"},
    {R"(://[^\s/:@]*:([^\s/]+|\d*[A-Za-z][\w+/=]*)@)", is_literal},
    {R"(://([\w-]{20,})@)", has_digit},
    {R"((?i)\bauthorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)\s+([\w.~+/=-]+))"},
    {R"((?i)\bbearer\s+([\w.~+/=-]{12,}))", is_no_word},
    // Options of programs.
    {R"(\bcurl\b[^\n|;]*? (?:-u ?|--user[ =])["']?[^\s:]*:([^\s"']+))", is_literal},
    {R"(\b(?:mysql\w*|mariadb)\b[^\n|;]*? -p)" ADZE_SECRET_VALUE, is_literal},
    {"(?i)--" ADZE_PASSWORD " +" ADZE_SECRET_VALUE, is_literal},
    // A name, and then its value.
    {"(?i)" ADZE_SECRET_NAME R"(["']?[ \t]*(?::?=>?)[ \t]*)" ADZE_SECRET_VALUE, is_literal},
    {"(?i)" ADZE_PASSWORD ADZE_COLON ADZE_SECRET_VALUE, is_literal},
    {R"((?i)<[\w.-]*)" ADZE_SECRET_NAME R"(>([^<\n]+)</)", is_literal},
    {"(?i)" ADZE_SECRET_NAME "(?: (?:for|of|to)(?: \\S+){1,3}?)?(?:" ADZE_COLON "| (?:is|was):? +)" ADZE_SECRET_VALUE,
     is_no_word},
    {"(?i)" ADZE_SECRET_NAME R"( +([^\s"'`]{6,}))",
     [](std::string_view value) { return has_digit(value) && is_no_word(value); }},
    {R"(\b[A-Z0-9_]+_KEY["']?[ \t]*[=:][ \t]*)" ADZE_SECRET_VALUE, is_no_word},
    {R"((?i)(?:\b(?:pwd|pass)|)" ADZE_SECRET_NAME R"((?:_[A-Z0-9]+)*)(?:[ \t]*(?:=|->)|)" ADZE_COLON
     R"()\s*)" ADZE_SECRET_VALUE,
     looks_random},
    {R"((?i)\bkey(?:[ \t]*=[ \t]*|)" ADZE_COLON R"(| is )["'`]?([A-Z0-9][A-Z0-9+/=]{19,}))", looks_random},
});

#undef ADZE_PASSWORD
#undef ADZE_SECRET_NAME
#undef ADZE_COLON
#undef ADZE_SECRET_VALUE

// To a tokenizer, a token is a piece of text.
bool names_a_word_piece(std::string_view before) {
  static const RE2 name(R"((?i)(?:\b|_)(?:bos|eos|eot|pad|unk|sep|cls|mask|stop|special)_token(?:_id)?\W*$)");
  return RE2::PartialMatch(before, name);
}

std::string without_form(std::string_view text, const RE2& pattern, const SecretForm& form) {
  std::string clean;
  std::size_t copied = 0;
  std::array<re2::StringPiece, 2> groups;
  for (std::size_t from = 0; pattern.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
    const std::string_view secret(groups[1].data(), groups[1].size());
    const auto start = static_cast<std::size_t>(secret.data() - text.data());
    from = start + secret.size();
    if (form.is_secret != nullptr &&
        (!form.is_secret(secret) || names_a_word_piece(tail_of(text.substr(0, start), 40))))
      continue;
    clean.append(text.substr(copied, start - copied)).append("[redacted]");
    copied = from;
  }
  return clean.append(text.substr(copied));
}

}  // namespace

std::string redact(std::string_view text) {
  static const std::deque<RE2> patterns = [] {
    std::deque<RE2> compiled;
    for (const SecretForm& form : secret_forms) compiled.emplace_back(form.pattern);
    return compiled;
  }();
  std::string clean = to_utf8(std::string(text));
  for (std::size_t i = 0; i < secret_forms.size(); ++i) clean = without_form(clean, patterns[i], secret_forms[i]);
  return clean;
}

}  // namespace adze

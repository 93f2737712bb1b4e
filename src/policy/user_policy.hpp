// The policy: the mode's denials and the user's, then the user's questions, then grants, then what the mode asks for.
#pragma once

#include <list>

#include "base/mutex.hpp"
#include "core/policy.hpp"
#include "policy/grant_store.hpp"
#include "policy/host_pattern.hpp"
#include "policy/rule_match.hpp"

namespace adze {

struct UserRules {
  std::vector<Rule> denied;
  std::vector<Rule> asked;
  std::vector<Rule> allowed;
  std::vector<Path> guarded;  // files and folders with rules or hooks, which their names do not show; risky to change
};

class UserPolicy final : public Policy {
 public:
  // `tools` and `folders` are the main agent's, and must outlive this. Without a store, grants end with the session.
  UserPolicy(UserRules rules, std::optional<GrantStore> store, const Toolbox& tools, const FolderSet& folders)
      : rules_(std::move(rules)), store_(std::move(store)), tools_(tools), folders_(folders) {}

  Decision decide(std::string_view tool, const Effects& effects, const Caller& caller) const override;
  Result<> grant(std::string_view rule, GrantScope scope) override;

  const UserRules& rules() const { return rules_; }
  RuleMatch match(std::string_view tool, const Effects& effects) const { return {tool, effects, tools_, folders_}; }
  bool grants_observing() const;
  std::vector<HostPattern> granted_hosts() const;
  // The denials that an added folder brings along.
  void add_denials(std::vector<Rule> rules);
  // They hold while the returned token lives.
  [[nodiscard]] std::shared_ptr<void> grant_for_now(std::vector<Rule> rules);

  // What approvals have granted until the session ends.
  std::vector<Rule> session_grants() const;
  // False when it was none of them.
  bool revoke_for_session(const Rule& rule);

 private:
  std::optional<Rule> denial_of(const RuleMatch& call) const;
  std::vector<Rule> grants() const;

  const UserRules rules_;
  const std::optional<GrantStore> store_;
  const Toolbox& tools_;
  const FolderSet& folders_;

  mutable Mutex mutex_;
  std::vector<Rule> added_denials_ GUARDED_BY(mutex_);
  std::vector<Rule> session_grants_ GUARDED_BY(mutex_);
  std::list<std::vector<Rule>> passing_grants_ GUARDED_BY(mutex_);
};

}  // namespace adze

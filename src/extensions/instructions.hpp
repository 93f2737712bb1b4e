// The standing instructions of the user and the project, for one agent. See docs/instructions.md. Thread-safe.
#pragma once

#include <set>
#include "core/extension.hpp"
#include "workspace/folder_set.hpp"

namespace adze {

class IgnoreFile;

// Where instructions are kept.
struct InstructionPlaces {
  // Of each list of names, the first that a folder has counts.
  using Names = std::vector<std::vector<std::string>>;
  struct RuleFolder {
    std::string folder;
    std::string extension;
    std::string paths_key;   // the entry of the front matter that names the files which a rule is for
    std::string always_key;  // where there is one, a rule for no files in particular needs this flag
    bool at_home_too = false;
  };

  std::vector<Path> users_own;  // the first that exists counts
  Names in_each_folder;
  std::vector<RuleFolder> rule_folders;
};

class Instructions final : public Extension {
 public:
  using Warn = std::function<void(std::string)>;

  // `project` is the repository that holds the workspace. It and `folders` must outlive this.
  Instructions(InstructionPlaces places, const FolderSet& folders, const Workspace& project, Warn warn)
      : places_(std::move(places)), folders_(folders), project_(project), warn_(std::move(warn)) {}

  // For the system prompt: the user's own, then those from the repository's root down to the workspace.
  std::string standing();
  // The files that have been given so far.
  std::vector<std::string> loaded();

  // Gives the instructions of a deeper or an added folder, and the rules for a file, with the first call that touches
  // it.
  void after_call(const CallView& view, ToolResult& result) override;

 private:
  struct WaitingRule {
    Path file;
    const Workspace* within;
    Path base;
    std::shared_ptr<const IgnoreFile> paths;
  };

  const std::string& load_standing() REQUIRES(mutex_);
  void add_folder(const Path& folder, const Workspace& within, std::string& text) REQUIRES(mutex_);
  void add_rules(const Path& folder, const Workspace* within, std::string& text) REQUIRES(mutex_);
  void add_file(const Path& file, const Workspace* within, int depth, std::string& text) REQUIRES(mutex_);
  void offer(const std::string& key, const std::function<void(std::string&)>& load, const CallContext& context,
             ToolResult& result) REQUIRES(mutex_);

  const InstructionPlaces places_;
  const FolderSet& folders_;
  const Workspace& project_;
  const Warn warn_;

  Mutex mutex_;
  std::optional<std::string> standing_ GUARDED_BY(mutex_);
  std::vector<WaitingRule> waiting_ GUARDED_BY(mutex_);
  std::vector<std::string> loaded_ GUARDED_BY(mutex_);
  std::set<std::string> given_ GUARDED_BY(mutex_);  // hashes of texts
  // What each folder and rule brought. After a rewind it is given again.
  std::map<std::string, std::string> offered_ GUARDED_BY(mutex_);
  std::size_t import_room_ GUARDED_BY(mutex_) = 0;
};

}  // namespace adze

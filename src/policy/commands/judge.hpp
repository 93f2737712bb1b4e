// The classifier's inside. classify.cpp follows the shell's syntax, calls.cpp a simple command by its program's row,
// and specials.cpp the programs whose arguments a row cannot describe.
#pragma once

#include <set>

#include "policy/commands/places.hpp"
#include "policy/commands/programs.hpp"

namespace adze::commands {

// Each folder that the shell may be in at some point.
using Folders = std::set<Folder>;

// What flows into or out of a command.
struct Stream {
  bool piped = false;
  bool downloaded = false;
  std::optional<std::string> text;  // where it is known
};

struct Scene {
  Folders folders;
  Stream input;
};

struct Outcome {
  Folders succeeded;
  Folders failed;
  std::optional<std::string> output;  // where it is known

  static Outcome staying(const Scene& scene) { return {scene.folders, scene.folders}; }
};

class Judge {
 public:
  explicit Judge(const Surroundings& surroundings) : around_(surroundings), places_(surroundings) {}

  Effects line(const std::string& text, const os::Variables& variables) &&;

 private:
  using Words = std::span<const Argument>;

  void raise(Danger danger, std::string_view why = {});
  // Something happens that the commands' words do not show.
  void hide_from_grants();
  // False once the line has taken too much work, which makes it risky.
  bool afford(std::size_t work);

  Outcome text(std::string_view source, const Scene& scene);
  Outcome script(const bash::Script& script, const Scene& scene);
  Outcome pipeline(const bash::Pipeline& pipeline, Scene scene);
  Outcome command(const bash::Command& command, Scene scene);
  Outcome compound(const bash::Command& command, Scene scene);
  Arguments arguments(std::span<const bash::Word> words, const Scene& scene);
  void redirect(const bash::Redirect& redirect, Scene& scene);
  // It counts for the commands that follow, until the simple command that it stands in has ended.
  void assignment(const Argument& assigned, const Scene& scene);

  Outcome run(Words words, const Scene& scene);
  Outcome call(Words words, Scene scene);
  void judge_class(const Call& call, Words words);
  void judge_options(const Call& call, Scene& scene);
  void judge_operands(const Call& call, Words operands, const Scene& scene);
  void use(const Argument& argument, Use how, const Scene& scene);
  Outcome code(const Argument& source, const Scene& scene);
  void interpreter(const Call& call, const Scene& scene);

  Outcome special(const Call& call, Words words, const Scene& scene);
  Outcome change_folder(const Call& call, const Scene& scene);
  void shell(const Call& call, const Scene& scene);
  void find(Words words, const Scene& scene);
  void xargs(const Call& call, const Scene& scene);
  void kill(Words words);

  const Surroundings& around_;
  Places places_;
  Effects effects_{.danger = Danger::observing, .command = CommandEffects{.grantable = true}};
  std::size_t work_left_ = 4'000'000;
  Danger own_danger_ = Danger::observing;  // of the command that is being judged, and those around it
  std::vector<std::string> variables_;     // that are set here
  std::size_t of_whole_line_ = 0;          // how many of those come with the call
  std::set<std::string> scratch_files_;    // that the line has written anew
  int depth_ = 0;
  int downloads_ = 0;  // so far; a rise over a stretch of the line says that it downloads
  int forks_ = 0;      // the pipelines and background jobs around this point, within the function
  bool found_processes_ = false;
  std::string function_;  // whose body this is
};

}  // namespace adze::commands

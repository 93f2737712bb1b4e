// A question to a language server about one file, or about a place in it.
#pragma once

#include "tools/code/servers.hpp"

namespace adze::code {

class Inquiry {
 public:
  // Starts the file's server if need be, and brings it up to date. Other questions to it wait while this one lives.
  static Result<Inquiry> about(Servers& servers, const ResolvedPath& file, const Cancel& cancel);

  Connection& connection() const { return *turn_.connection; }
  const std::string& text() const { return text_; }
  // `textDocument` and `position` for the `line` and the `symbol` in a call's arguments: one for each time that it
  // stands on that line, the likeliest first.
  Result<std::vector<Json>> places_in(const Json& arguments) const;
  // Gives the server a moment to load the project.
  Result<> await_start() const;
  // For an answer that must cover the whole project.
  Result<> await_index() const;
  Result<Json> ask(std::string_view method, const Json& params) const;
  // Adds `more` to each place in turn. Gives the first answer that is not empty, or else the last.
  Result<Json> ask_at(std::string_view method, std::vector<Json> places, const Json& more) const;
  Result<FileErrors> errors() const;

 private:
  Inquiry(std::string server, Server::Turn turn, ResolvedPath file, std::string text, Cancel cancel)
      : server_(std::move(server)),
        turn_(std::move(turn)),
        file_(std::move(file)),
        text_(std::move(text)),
        cancel_(std::move(cancel)) {}

  template <class T>
  Result<T> named(Result<T> answer) const;

  std::string server_;
  Server::Turn turn_;
  ResolvedPath file_;
  std::string text_;
  Cancel cancel_;
};

// The file that a server names, judged as if the model had.
Result<ResolvedPath> file_named(const FolderSet& folders, std::string_view uri, Access access);

}  // namespace adze::code

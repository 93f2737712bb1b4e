// A Jupyter notebook (nbformat 4) as cells: what read_file shows, and the changes that edit_notebook makes to its text.
#pragma once

#include "core/tool.hpp"

namespace adze {

bool is_notebook_name(std::string_view name);

class Notebook {
 public:
  // `text` must outlive it.
  static Result<Notebook> of(std::string_view text);

  // All cells with their outputs cut short, or the one that `cell` names, with its pictures.
  Result<ToolResult> show(const std::string& cell) const;

  // `cell` is an id or a number from 1. Gives the place of that cell, from 0.
  Result<std::size_t> find(const std::string& cell) const;
  std::size_t size() const { return cells_.size(); }
  bool has_outputs(std::size_t place) const { return !list_at(cells_[place], "outputs").empty(); }

  // Each gives the whole new text, in which no byte of another cell differs. An empty `type` keeps the cell's.
  std::string replacing(std::size_t place, const std::string& source, const std::string& type) const;
  std::string inserting(std::size_t place, const std::string& source, const std::string& type) const;
  std::string deleting(std::size_t place) const;

 private:
  Notebook(std::string_view text, Json::array_t cells, bool has_ids);

  std::string shown_cell(std::size_t place, std::size_t most_output_bytes, std::vector<Image>* images) const;
  std::string written(const Json& value, std::string_view lead) const;
  std::string spliced(std::string_view old, std::string_view replacement) const;

  std::string_view text_;
  Json::array_t cells_;
  bool has_ids_;
  // Parts of the text: the whole object, its array of cells, and each cell.
  std::string_view root_;
  std::string_view list_;
  std::vector<std::string_view> texts_;
};

}  // namespace adze

#include "tools/files/notebook.hpp"

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "tools/files/pages.hpp"
#include "workspace/image.hpp"

namespace adze {
namespace {

// The texts of the items of a valid JSON array, or of the keys and values of an object in turn.
std::vector<std::string_view> items_of(std::string_view json) {
  std::vector<std::string_view> items;
  std::size_t start = 1;
  int depth = 0;
  for (std::size_t at = 1; at < json.size(); ++at) {
    const char each = json[at];
    if (each == '"') {
      for (++at; json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (each == '[' || each == '{') {
      ++depth;
    } else if (depth > 0) {
      depth -= each == ']' || each == '}' ? 1 : 0;
    } else if (each == ',' || each == ':' || at + 1 == json.size()) {
      if (const std::string_view item = trim(json.substr(start, at - start)); !item.empty()) items.push_back(item);
      start = at + 1;
    }
  }
  return items;
}

// The key and the value of a member; the last one counts, as for the parser.
std::pair<std::string_view, std::string_view> member_of(std::string_view object, std::string_view key) {
  const auto items = items_of(object);
  for (std::size_t place = items.size(); place >= 2; place -= 2) {
    if (text_of(parse_json(items[place - 2]).value_or(Json())) == key) return {items[place - 2], items[place - 1]};
  }
  return {};
}

// The white space before a part of the text: its line ending and its indentation.
std::string_view lead_of(std::string_view text, std::string_view part) {
  const std::string_view before = text.substr(0, part.data() - text.data());
  return before.substr(before.find_last_not_of(" \t\r\n") + 1);
}

// The format keeps a text either whole or as its lines.
std::string joined_text(const Json& value) { return value.is_string() ? text_of(value) : join(texts_of(value), ""); }

Json as_source_lines(std::string_view source) {
  Json lines = Json::array();
  while (!source.empty()) {
    const std::size_t size = std::min(source.find('\n'), source.size() - 1) + 1;
    lines.push_back(source.substr(0, size));
    source.remove_prefix(size);
  }
  return lines;
}

Json cell_of_type(Json cell, const std::string& type, const std::string& source) {
  cell.update({{"cell_type", type}, {"source", as_source_lines(source)}});
  for (const char* key : {"outputs", "execution_count"}) cell.erase(key);
  if (type != "code") return cell;
  cell.erase("attachments");
  cell.update({{"outputs", Json::array()}, {"execution_count", nullptr}});
  return cell;
}

// One output, or one attachment. `images` is null where pictures are only named.
std::string shown_bundle(const Json& bundle, const std::string& label, std::vector<Image>* images) {
  constexpr std::size_t most_images = 8;
  for (const char* type : {"image/png", "image/jpeg", "image/gif", "image/webp"}) {
    if (!bundle.contains(type)) continue;
    if (images == nullptr) return fmt::format(R"([A picture. Pass cell: "{}" to see it.])", label);
    const auto bytes = images->size() < most_images ? from_base64(replace_all(joined_text(bundle[type]), "\n", ""))
                                                    : fail(Code::limit, "There are too many.");
    auto image = bytes ? image_from(*bytes) : std::unexpected(bytes.error());
    if (!image) return fmt::format("[A picture is left out. {}]", image.error().message);
    images->push_back(std::move(*image));
    return "[A picture, attached.]";
  }
  for (const char* type : {"text/markdown", "text/plain"}) {
    if (bundle.contains(type)) return joined_text(bundle[type]);
  }
  return members_of(bundle).empty() ? "" : fmt::format("[{}]", excerpt(bundle.begin().key(), 80));
}

}  // namespace

bool is_notebook_name(std::string_view name) { return ascii_lower(name).ends_with(".ipynb"); }

Result<Notebook> Notebook::of(std::string_view text) {
  auto root = parse_json(text);
  if (!root && root.error().code == Code::too_large)
    return fail(Code::too_large, "The notebook is too large: {}.", root.error().message);
  if (!root) return fail(Code::invalid_arguments, "It is no notebook: {}.", root.error().message);
  if (!at(*root, "cells").is_array() || !std::ranges::all_of(list_at(*root, "cells"), &Json::is_object))
    return fail(Code::invalid_arguments, "It is no notebook of format 4.");
  const bool has_ids = integer_at(*root, "nbformat_minor") >= 5;
  return Notebook(text, std::move((*root)["cells"].get_ref<Json::array_t&>()), has_ids);
}

Notebook::Notebook(std::string_view text, Json::array_t cells, bool has_ids)
    : text_(text),
      cells_(std::move(cells)),
      has_ids_(has_ids),
      root_(text.substr(text.find('{'), text.rfind('}') + 1 - text.find('{'))),
      list_(member_of(root_, "cells").second),
      texts_(items_of(list_)) {}

Result<std::size_t> Notebook::find(const std::string& cell) const {
  const auto named = std::ranges::find_if(cells_, [&](const Json& each) { return text_at(each, "id") == cell; });
  if (!cell.empty() && named != cells_.end()) return named - cells_.begin();
  const std::int64_t number = parse_integer(cell).value_or(0);
  if (number >= 1 && number <= std::ssize(cells_)) return number - 1;
  return fail(Code::not_found, "There is no cell `{}`. Give an id, or a number from 1 to {}.", excerpt(cell, 80),
              cells_.size());
}

std::string Notebook::shown_cell(std::size_t place, std::size_t most_output_bytes, std::vector<Image>* images) const {
  static const RE2 colour(R"(\x1B\[[0-9;]*[A-Za-z])");
  const Json& cell = cells_[place];
  const std::string& id = text_at(cell, "id");
  const std::string label = id.empty() ? std::to_string(place + 1) : excerpt(id, 64);
  std::string text = fmt::format("[Cell {}{}, {}]\n{}\n", place + 1, id.empty() ? "" : ", id " + label,
                                 excerpt(text_at(cell, "cell_type"), 20), joined_text(at(cell, "source")));
  std::string outputs;
  for (const auto& [name, bundle] : members_of(at(cell, "attachments")))
    outputs += shown_bundle(bundle, label, images) + '\n';
  for (const Json& output : list_at(cell, "outputs")) {
    outputs += output.contains("data") ? shown_bundle(output["data"], label, images) : joined_text(at(output, "text"));
    if (output.contains("ename"))
      outputs += fmt::format("{}\n{}: {}", join(texts_of(at(output, "traceback")), "\n"), text_at(output, "ename"),
                             text_at(output, "evalue"));
    if (!outputs.ends_with('\n')) outputs += '\n';
  }
  RE2::GlobalReplace(&outputs, colour, "");
  if (outputs.size() > most_output_bytes) {
    const std::string note = images != nullptr ? "…" : fmt::format(R"([… Pass cell: "{}" for more.])", label);
    outputs = fmt::format("{}\n{}\n{}", head_of(outputs, most_output_bytes / 2), note,
                          tail_of(outputs, most_output_bytes / 2));
  }
  return outputs.empty() ? text : text + "[Output]\n" + outputs;
}

Result<ToolResult> Notebook::show(const std::string& cell) const {
  ToolResult result{.data = {{"cells", cells_.size()}}};
  if (!cell.empty()) {
    result.text = shown_cell(TRY(find(cell)), max_page_bytes / 2, &result.images);
    if (result.text.size() > max_page_bytes)
      result.text =
          fmt::format("{}\n[The cell goes on. `query` finds lines in it.]", head_of(result.text, max_page_bytes));
    return result;
  }
  std::size_t place = 0;
  for (; place < cells_.size(); ++place) {
    const std::string shown = shown_cell(place, 2000, nullptr);
    if (result.text.size() + shown.size() > max_page_bytes * 3 / 4) break;
    result.text += shown;
  }
  if (cells_.empty()) result.text = "The notebook has no cells.";
  if (place < cells_.size())
    result.text += fmt::format(R"([Only the starts of cells {} to {} fit. Pass cell: "{}" to read one.])"
                               "\n",
                               place + 1, cells_.size(), place + 1);
  for (; place < cells_.size() && result.text.size() < max_page_bytes; ++place)
    result.text += fmt::format("{}: {}\n", place + 1, excerpt(joined_text(at(cells_[place], "source")), 60));
  return result;
}

// As the file's own writer would have, for a value on a line that starts with `lead`.
std::string Notebook::written(const Json& value, std::string_view lead) const {
  const std::string_view first = lead_of(text_, items_of(root_).front());
  const std::string_view step = first.substr(first.rfind('\n') + 1);
  const bool is_ascii =
      text_.contains("\\u") && std::ranges::none_of(text_, [](char byte) { return (byte & 0x80) != 0; });
  const int indent = lead.contains('\n') ? static_cast<int>(step.size()) : -1;
  return replace_all(value.dump(indent, step.empty() ? ' ' : step.front(), is_ascii, Json::error_handler_t::replace),
                     "\n", lead);
}

std::string Notebook::spliced(std::string_view old, std::string_view replacement) const {
  return std::string(text_).replace(old.data() - text_.data(), old.size(), replacement);
}

std::string Notebook::replacing(std::size_t place, const std::string& source, const std::string& type) const {
  const Json& cell = cells_[place];
  const std::string& old_type = text_at(cell, "cell_type");
  const auto [key, value] = member_of(texts_[place], "source");
  if (value.empty() || (!type.empty() && type != old_type))
    return spliced(texts_[place],
                   written(cell_of_type(cell, type.empty() ? old_type : type, source), lead_of(text_, texts_[place])));
  if (joined_text(at(cell, "source")) == source) return std::string(text_);
  return spliced(value,
                 written(at(cell, "source").is_string() ? Json(source) : as_source_lines(source), lead_of(text_, key)));
}

std::string Notebook::inserting(std::size_t place, const std::string& source, const std::string& type) const {
  Json cell = cell_of_type({{"metadata", Json::object()}}, type.empty() ? "code" : type, source);
  if (has_ids_) cell["id"] = 'c' + random_hex(7);
  if (texts_.empty()) {
    const std::string_view key = member_of(root_, "cells").first;
    return spliced(list_, written(Json::array({cell}), lead_of(text_, key)));
  }
  const std::string_view lead = lead_of(text_, texts_.back());
  if (place == 0) return spliced(texts_.front().substr(0, 0), fmt::format("{},{}", written(cell, lead), lead));
  return spliced(texts_[place - 1].substr(texts_[place - 1].size()), fmt::format(",{}{}", lead, written(cell, lead)));
}

std::string Notebook::deleting(std::size_t place) const {
  if (texts_.size() == 1) return spliced(list_, "[]");
  return spliced(place == 0 ? std::string_view(texts_[0].begin(), texts_[1].begin())
                            : std::string_view(texts_[place - 1].end(), texts_[place].end()),
                 "");
}

}  // namespace adze

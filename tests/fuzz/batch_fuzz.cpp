#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "hosts/batch/plan.hpp"
#include "support/scratch.hpp"

namespace adze::fuzz {
namespace {

void read_batch_file(std::string_view bytes) {
  static const test::Scratch folder;
  const auto items = batch::read_plan(folder.write("plan.toml", bytes));
  if (!items) return require(items.error().code == Code::invalid_arguments, "a bad file is bad usage");
  for (const batch::Item& item : *items) {
    require(!item.id.contains('/') && !item.id.starts_with('.'), "an id is one plain name");
    require(!trim(text_at(item.keys, "prompt")).empty(), "an item has a prompt");
  }
}

const Target batch_target("batch", read_batch_file,
                          {"prompt = 'a {{b}} {{ c }}'\nmax_cost = 1.5\n[[item]]\nid = 'x'\nrepo = 'h:r'\nvars.b = 2\n",
                           "repo = '.'\nitem = [{id = 'a', prompt = 'b', allow_hosts = ['c'], mode = 'plan'}]"});

}  // namespace
}  // namespace adze::fuzz

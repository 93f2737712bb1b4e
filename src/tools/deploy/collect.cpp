#include "tools/deploy/collect.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/listing.hpp"
#include "policy/secrets.hpp"
#include "tools/deploy/export_page.hpp"
#include "tools/deploy/public_file.hpp"
#include "workspace/missing_file.hpp"
#include "workspace/names.hpp"

namespace adze::deploy {
namespace {

// Links can make a few folders into a tree of any size, with no file in it to count.
constexpr std::size_t max_folders = 5000;

std::string below(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : fmt::format("{}/{}", folder, name);
}

std::unexpected<Error> site_too_large() {
  return fail(Code::too_large, "The site is larger than the limit of {}.", byte_size(max_site_bytes));
}

// Finds a site's files and checks the limits, before a byte is copied.
class SiteWalk {
 public:
  SiteWalk(const Workspace& workspace, const Cancel& cancel) : workspace_(workspace), cancel_(cancel) {}

  std::vector<BundledFile> files;

  // `real` is where the folder is, and `shown` its path in the site. They part ways at a link.
  Result<> add_folder(const std::string& real, const std::string& shown) {
    if (std::ranges::count(entered_, real) > 0) {
      return fail(Code::invalid_arguments, "{} is a link to a folder that holds it. Remove it.", escaped_name(shown));
    }
    if (++folders_ > max_folders) return fail(Code::too_large, "The site has more than {} folders.", max_folders);
    const os::Folder folder = TRY(workspace_.folder().open_folder(real));
    std::vector<os::Listed> entries = TRY(os::list_entries(folder.fd()));
    std::ranges::sort(entries, {}, &os::Listed::name);
    entered_.push_back(real);
    for (const os::Listed& entry : entries) {
      if (cancel_.stop_requested()) return cancelled();
      if (!is_git_internal(entry.name)) TRY(add_entry(below(real, entry.name), below(shown, entry.name)));
    }
    entered_.pop_back();
    return {};
  }

 private:
  Result<> add_entry(const std::string& path, const std::string& shown) {
    // A folder called `~` is no home folder.
    const std::string real = TRY(resolve_public(workspace_, path.starts_with('~') ? "./" + path : path));
    if (printable(shown) != shown || shown.find_first_of("\t\n") != std::string::npos) {
      return fail(Code::invalid_arguments, "{} has a name that is not plain UTF-8 text. Rename it.",
                  escaped_name(path));
    }
    if (os::is_folder(workspace_.root() / real)) return add_folder(real, shown);
    if (real != path && !os::exists(workspace_.root() / real)) {
      return fail(Code::not_found, "{} is a link to {}, which does not exist.", escaped_name(path), escaped_name(real));
    }
    const os::Fd file = TRY(open_public(workspace_, real));
    bytes_ += TRY(os::size_of(file.get()));
    files.push_back({shown, real});
    if (files.size() > max_files) return fail(Code::too_large, "The site has more than {} files.", max_files);
    return bytes_ > max_site_bytes ? site_too_large() : Result<>();
  }

  const Workspace& workspace_;
  const Cancel& cancel_;
  std::vector<std::string> entered_;
  std::size_t folders_ = 0;
  std::uint64_t bytes_ = 0;
};

Result<std::vector<BundledFile>> files_of_site(const Workspace& workspace, const std::string& real,
                                               const Cancel& cancel) {
  SiteWalk walk(workspace, cancel);
  TRY(walk.add_folder(real, ""));
  if (std::ranges::count(walk.files, index_page, &BundledFile::name) > 0) return std::move(walk.files);
  const auto nested = std::ranges::find_if(walk.files, [](const BundledFile& file) {
    return ascii_lower(Path(file.name).filename().native()).starts_with("index.htm");
  });
  return fail(Code::not_found, "A site needs index.html at its root, and there is no {}.{}",
              escaped_name(below(real, std::string(index_page))),
              nested == walk.files.end() ? "" : fmt::format(" There is {}.", escaped_name(below(real, nested->name))));
}

// It comes from the deploy's name, so that the URL stays when the next version has another file name.
std::string public_name_of(const Path& file, const std::string& name) {
  if (media_type_of(file.native()) == "text/html") return std::string(index_page);
  std::string extension = ascii_lower(file.extension().native());
  if (ascii_lower(file.stem().extension().native()) == ".tar") extension.insert(0, ".tar");
  const bool plain = extension.find_first_not_of(".abcdefghijklmnopqrstuvwxyz0123456789") == std::string::npos;
  return !plain || ascii_lower(name).ends_with(extension) ? name : name + extension;
}

Result<Bundle> copy_files(const Workspace& workspace, std::vector<BundledFile> files, const Cancel& cancel) {
  Bundle bundle{.content = TRY(os::open_scratch_file())};
  for (BundledFile& file : files) {
    const os::Fd source = TRY(open_public(workspace, file.source));
    file.offset = bundle.size();
    file.size = TRY(os::size_of(source.get()));
    if (file.offset + file.size > max_site_bytes) return site_too_large();
    TRY(copy_span({source.get(), file.size}, bundle.content.get(), cancel));
    bundle.files.push_back(std::move(file));
  }
  return bundle;
}

// A workspace such as the home folder holds credentials whose names do not show it, adze's own keys among them.
Result<Bundle> unless_secret(const Workspace& workspace, Bundle bundle) {
  std::vector<std::string> sources = bundle.inlined;
  for (const BundledFile& file : bundle.files) sources.push_back(file.source);
  for (const Path& place : secret_places(workspace)) {
    if (!is_within(place, workspace.root())) continue;
    for (const std::string& source : sources) {
      if (is_within(workspace.root() / source, place)) return never_published(escaped_name(source));
    }
  }
  return bundle;
}

}  // namespace

Result<Bundle> collect(const Workspace& workspace, std::string_view mode, std::string_view path,
                       const std::string& name, const Cancel& cancel) {
  const std::string real = TRY(resolve_public(workspace, path));
  if (!os::exists(workspace.root() / real)) return missing_file(workspace.at(real));
  const bool folder = os::is_folder(workspace.root() / real);
  if (folder != (mode == "site")) {
    return fail(Code::invalid_arguments, "{} is a {}. Use the mode {}.", excerpt(path, 200), folder ? "folder" : "file",
                folder ? "`site`" : "`file` or `export`");
  }
  if (mode == "export") return unless_secret(workspace, TRY(export_page(workspace, real, name, cancel)));
  std::vector<BundledFile> files = {{public_name_of(real, name), real}};
  if (mode == "site") files = TRY(files_of_site(workspace, real, cancel));
  return unless_secret(workspace, TRY(copy_files(workspace, std::move(files), cancel)));
}

}  // namespace adze::deploy

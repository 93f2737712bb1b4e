#pragma once

#include "core/tool.hpp"
#include "tools/web/url_policy.hpp"

namespace adze::web {

// `timeout` is for a whole call, with its redirects.
Tool fetch_tool(UrlPolicy policy, Millis timeout);

struct SearchService {
  std::string name;      // firecrawl, brave, tavily or searxng
  std::string base_url;  // empty for the service's own
  std::string key;
};
Tool search_tool(const SearchService& service, Millis timeout);

}  // namespace adze::web

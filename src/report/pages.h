#pragma once

#include <memory>

#include "report/page.h"

namespace gmd::inline report {

/// GitHub's and GitLab's dialect, for tickets and CI summaries.
std::unique_ptr<Page> new_markdown_page();

/// One file with no script, that asks the network for nothing.
std::unique_ptr<Page> new_html_page();

}  // namespace gmd::inline report

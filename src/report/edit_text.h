// Reaches every piece of text that a report can show, by the same lists of fields as its JSON.
#pragma once

#include <functional>

#include "model/survey.h"

namespace gmd::inline report {

using TextEdit = std::function<void(std::string&)>;

void edit_text(Report& report, const TextEdit& edit);
void edit_text(Survey& survey, const TextEdit& edit);

}  // namespace gmd::inline report

#include "report/markup.h"

namespace gmd::inline report {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string escape_markup(const Words& lines) {
  Words escaped;
  for (const std::string& line : lines) escaped.push_back(escape_markup(line));
  return join(escaped, "\n");
}

}  // namespace gmd::inline report

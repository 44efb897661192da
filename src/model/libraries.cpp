#include "model/libraries.h"

#include <cctype>

namespace gmd {

std::vector<int> closure(const Libraries& libraries, int root) {
  if (root == kNoLibrary) return {};
  std::vector<int> order{root};
  std::vector<bool> seen(libraries.size());
  seen.at(static_cast<std::size_t>(root)) = true;
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const int needed : at(libraries, order[i]).needs) {
      if (!seen.at(static_cast<std::size_t>(needed))) order.push_back(needed);
      seen[static_cast<std::size_t>(needed)] = true;
    }
  }
  return order;
}

const Library* find_needed(const Libraries& libraries, int root,
                           const std::function<bool(const Library&)>& test) {
  for (const int index : closure(libraries, root)) {
    if (test(at(libraries, index))) return &at(libraries, index);
  }
  return nullptr;
}

const Library* find_role(const Libraries& libraries, Role role) {
  for (const Library& library : libraries) {
    if (library.role == role && library.found()) return &library;
  }
  return nullptr;
}

std::optional<Backend> backend_of_symbol(std::string_view symbol) {
  const auto in_family = [&](std::string_view start) {
    return symbol.starts_with(start) && symbol.size() > start.size() &&
           std::isupper(static_cast<unsigned char>(symbol[start.size()])) != 0;
  };
  if (in_family("cu") || in_family("cuda") || in_family("__cuda") || in_family("nvml"))
    return Backend::cuda;
  if (in_family("hip") || in_family("__hip") || symbol.starts_with("hsa_")) return Backend::rocm;
  if (in_family("ze") || in_family("zes")) return Backend::level_zero;
  return std::nullopt;
}

}  // namespace gmd

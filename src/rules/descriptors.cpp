#include "rules/descriptors.h"

// clang-format off
#define GMD_DECLARE(name, ...) namespace gmd::mpi::name { std::vector<Product> products(); }
GMD_VENDORS(GMD_DECLARE)
#undef GMD_DECLARE
#define GMD_DECLARE(name) namespace gmd::transport::name { Transport descriptor(); }
GMD_TRANSPORTS(GMD_DECLARE)
#undef GMD_DECLARE
#define GMD_DECLARE(name, ...) namespace gmd::launchers::name { LauncherType descriptor(); }
GMD_LAUNCHERS(GMD_DECLARE)
// clang-format on

namespace gmd::inline rules {

const std::vector<Product>& products() {
  static const auto table = [] {
    std::vector<Product> all;
#define GMD_ADD_VENDOR(name, ...)                 \
  for (Product & product : mpi::name::products()) \
    all.emplace_back(std::move(product)).vendor = Vendor::name;
    GMD_VENDORS(GMD_ADD_VENDOR)
    return all;
  }();
  return table;
}

const std::vector<Transport>& transports() {
#define GMD_ADD_TRANSPORT(name) transport::name::descriptor(),
  static const std::vector<Transport> table{GMD_TRANSPORTS(GMD_ADD_TRANSPORT)};
  return table;
}

const std::vector<LauncherType>& launcher_types() {
  static const auto table = [] {
    std::vector<LauncherType> all;
#define GMD_ADD_LAUNCHER(name, ...) \
  all.emplace_back(launchers::name::descriptor()).kind = LauncherKind::name;
    GMD_LAUNCHERS(GMD_ADD_LAUNCHER)
    return all;
  }();
  return table;
}

const std::vector<const Names*>& all_names() {
  static const auto table = [] {
    std::vector<const Names*> all;
    for (const Product& product : products()) all.push_back(&product.names);
    for (const Transport& transport : transports()) all.push_back(&transport.names);
    for (const LauncherType& type : launcher_types()) all.push_back(&type.names);
    return all;
  }();
  return table;
}

const Product& product_of(const Mpi& mpi) {
  const Product* best = nullptr;
  for (const Product& product : products()) {
    if (product.vendor == mpi.vendor && (best == nullptr || product.title == mpi.product))
      best = &product;
  }
  return *best;
}

const LauncherType& type_of(LauncherKind kind) {
  static const LauncherType unknown;
  const auto found = std::ranges::find(launcher_types(), kind, &LauncherType::kind);
  return found != launcher_types().end() ? *found : unknown;
}

}  // namespace gmd::inline rules

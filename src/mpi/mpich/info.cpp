// What mpichversion prints, whether the tool ran it or a user pasted it.
#include "mpi/mpich/rules.h"
#include "transport/ucx/rules.h"

namespace gmd::mpi::mpich {

/// "MPICH Version:  5.0.2". Some derivatives pad their keys in front of the colon.
InfoReport read_version_output(std::string_view text, const std::string& label) {
  InfoReport info;
  for (const std::string& line : split(text, "\r\n")) {
    const std::size_t start = line.find(label + ' ');
    const std::size_t colon = line.find(':', start);
    if (colon == std::string::npos) continue;
    const std::string key(trim(line.substr(start + label.size(), colon - start - label.size())));
    const std::string value(trim(line.substr(colon + 1)));
    if (key == "Version") info.version = value;
    if (key == "Device") info.device = value;
    if (key == "configure") info.configure = value;
  }
  return info;
}

std::optional<PastedOutput> read_pasted_version(std::string_view text, const Mpi& product) {
  const InfoReport info = read_version_output(text, product.product);
  if (info.version.empty() && info.device.empty() && info.configure.empty()) return std::nullopt;
  const bool is_own = product.vendor == Vendor::mpich;
  // Derivatives print MPICH's name too.
  PastedOutput output{product.product, info.version,
                      is_own ? std::nullopt : std::optional(product.vendor)};
  PartialFacts build{facts_of(product),
                     Confidence::certain,
                     {FindingId::mpi_built_without_gpu},
                     {"mpich_configure"}};
  const auto choice = gpu_choice(info.configure);
  // GPU support came with 3.4, and only for the ch4 device.
  if (is_own && (info.device.starts_with("ch3") ||
                 (!info.version.empty() && Version::parse(info.version) < Version{3, 4, 0}))) {
    build.shown_by = {"mpich_device", "info_version"};
    build.summary = "MPICH has GPU support only from 3.4, and only in its ch4 device";
  } else if (choice == true) {
    build.facts.mpi->gpu_code = {Backend::cuda};
  } else {
    // Unless it is told not to, configure takes up any GPU runtime that it finds.
    build.confidence = choice == false ? Confidence::likely : Confidence::possible;
    build.summary =
        "This " + product.product +
        (choice == false
             ? " was configured without GPU support"
             : " was not configured for GPUs, but may have found one's toolkit by itself");
    if (info.configure.empty()) build.decides.clear();
  }
  output.readings = {build};
  const std::string ucx = transport::ucx::read_ucx_info(text).version;
  if (ucx.empty()) return output;
  Mpi over_ucx{.vendor = Vendor::mpich, .device = "ch4:ucx"};
  output.readings.push_back({facts_of(over_ucx),
                             Confidence::possible,
                             {FindingId::ucx_version_known_bad},
                             {"info_version"}});
  output.readings.back().facts.ucx = {.library = 0, .version = ucx};
  return output;
}

}  // namespace gmd::mpi::mpich

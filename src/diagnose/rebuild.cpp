#include "diagnose/rebuild.h"

namespace gmd::inline diagnose {
namespace {

std::string toolkit_of(const Node& node, Backend backend) {
  if (backend == Backend::cuda)
    return node.toolkit_cuda.empty() ? "/usr/local/cuda" : node.toolkit_cuda;
  if (backend == Backend::rocm) return node.toolkit_rocm.empty() ? "/opt/rocm" : node.toolkit_rocm;
  return "/usr";
}

/// The recorded options, less those that name the old location, the build machine or what is
/// replaced.
Words kept_options(const Mpi& mpi, bool with_ucx) {
  Words options;
  for (const std::string& option : split_shell(mpi.configure).value_or(Words{}))
    add_once(options, option);
  std::erase_if(options, [&](const std::string& option) {
    if (!starts_with_any(option, {"--with", "--enable", "--disable"}) || contains(option, "${"))
      return true;
    return starts_with_any(option,
                           {"--with-cuda", "--without-cuda", "--with-rocm", "--without-rocm",
                            "--with-hip", "--without-hip", "--with-ze", "--without-ze",
                            "--without-yaksa", "--with-sysroot", "--with-package-string",
                            "--enable-mca-dso", "--with-jdk-dir", "--enable-mpi-java"}) ||
           (with_ucx && starts_with_any(option, {"--with-ucx", "--without-ucx"}));
  });
  return options;
}

Words gpu_options(const Mpi& mpi, Backend backend, const std::string& toolkit) {
  if (backend == Backend::level_zero) return {"--with-ze=" + toolkit};
  if (backend == Backend::rocm)
    return {(mpi.is_openmpi() ? "--with-rocm=" : "--with-hip=") + toolkit};
  if (mpi.product == "MVAPICH2") return {"--enable-cuda", "--with-cuda=" + toolkit};
  Words options{"--with-cuda=" + toolkit};
  if (mpi.is_openmpi() && Version::parse(mpi.version).major >= 5) {
    options.push_back("--with-cuda-libdir=" + toolkit +
                      (toolkit == "/usr" ? "/lib/x86_64-linux-gnu/stubs" : "/lib64/stubs"));
  }
  return options;
}

Words source_recipe(const Facts& facts, const Mpi& mpi, Backend backend, bool with_ucx) {
  const std::string toolkit = toolkit_of(facts.node, backend);
  const std::string prefix = "\"$HOME/gpu-mpi\"";
  Words lines;
  std::string ucx_option;
  if (with_ucx) {
    constexpr std::array kFlags{"--with-cuda=", "--with-rocm=", "--with-ze="};
    std::string flags = quote_shell(kFlags[static_cast<std::size_t>(backend)] + toolkit);
    if (backend == Backend::cuda) {
      lines.push_back(fmt::format("(cd gdrcopy && make prefix={} CUDA={} lib lib_install)", prefix,
                                  quote_shell(toolkit)));
      flags += " --with-gdrcopy=" + prefix;
    }
    lines.push_back(fmt::format(
        "(cd ucx && ./contrib/configure-release --prefix={} {} && make install)", prefix, flags));
    ucx_option = " --with-ucx=" + prefix;
  }
  // Open MPI gained ROCm in 5.0 and Level Zero in 6.0.
  const int needed = std::array{0, 5, 6}[static_cast<std::size_t>(backend)];
  const bool too_old = mpi.is_openmpi() && Version::parse(mpi.version).major < needed;
  Words options = gpu_options(mpi, backend, toolkit);
  if (!too_old) append(options, kept_options(mpi, with_ucx));
  const std::string source = fmt::format("{}-{}", name_of(mpi.vendor),
                                         too_old ? fmt::format("{}.0", needed) : mpi.version);
  lines.push_back(fmt::format("(cd {}* && ./configure --prefix={}{} {} && make install)",
                              quote_shell(source), prefix, ucx_option, join_shell(options)));
  return lines;
}

std::string packaged_recipe(const Mpi& mpi, Backend backend, bool with_ucx) {
  const std::string package =
      mpi.product == "MVAPICH2" ? "mvapich2" : std::string(name_of(mpi.vendor));
  if (mpi.installer == Installer::spack && backend != Backend::level_zero) {
    const std::string variant = backend == Backend::cuda ? "+cuda" : "+rocm";
    const char* fabric = mpi.is_openmpi() ? " fabrics=ucx" : " netmod=ucx";
    const std::string ucx =
        fmt::format("{} ^ucx {}{}", fabric, variant, backend == Backend::cuda ? " +gdrcopy" : "");
    return fmt::format("spack install {} {}{}", quote_shell(package + '@' + mpi.version), variant,
                       with_ucx ? ucx : "");
  }
  if (mpi.installer == Installer::conda && backend == Backend::cuda) {
    // Of conda-forge's MPIs, Open MPI is the one that is regularly built with CUDA.
    return "conda install -c conda-forge 'openmpi>=5' ucx cuda-cudart cuda-version=12";
  }
  if (mpi.installer == Installer::easybuild && backend == Backend::cuda && with_ucx)
    return "module load UCX-CUDA";
  return "";
}

}  // namespace

Words rebuild_recipe(const Facts& facts, Backend backend, bool with_ucx) {
  const Mpi& mpi = facts.mpi.value();
  if (!has(std::array{Vendor::openmpi, Vendor::mpich, Vendor::mvapich, Vendor::parastation},
           mpi.vendor))
    return {};
  const std::string packaged = packaged_recipe(mpi, backend, with_ucx);
  return packaged.empty() ? source_recipe(facts, mpi, backend, with_ucx) : Words{packaged};
}

Finding built_without_gpu(const Facts& facts, Backend backend, const Clue& clue) {
  const Mpi& mpi = facts.mpi.value();
  Fix fix{.text = "No setting can help. Use an MPI that was built with it.",
          .recipe = rebuild_recipe(facts, backend, facts.ucx.has_value())};
  return {.id = FindingId::mpi_built_without_gpu,
          .summary =
              fmt::format("This {} was built without {} support", mpi.product, title_of(backend)),
          .evidence = {clue},
          .fix = std::move(fix)};
}

}  // namespace gmd::inline diagnose

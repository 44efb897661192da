// Pasted output of ucx_info.
#include "transport/ucx/rules.h"

namespace gmd::transport::ucx {
namespace {

void read_ucx_line(UcxInfo& info, std::string_view line) {
  for (const char* key : {"# Library version:", "# UCT version=", "# Version "}) {
    if (const auto value = after(line, key); value && value->starts_with("1."))
      info.version = first_word(*value);
  }
  for (const char* key : {"# Configured with:", "# configured with:", "UCX_CONFIGURE_FLAGS "}) {
    if (const auto value = after(line, key)) info.configure = *value;
  }
  if (const auto value = after(line, "  Transport: "))
    add_name(info.transports, first_word(*value));
}

bool lists_gpu(const UcxInfo& info) {
  return std::ranges::any_of(Words{"cuda_copy", "rocm_copy", "rocm_cpy", "ze_copy"},
                             [&](auto& name) { return has(info.transports, name); });
}

/// All its files are the first library of `facts`.
Facts with_ucx(Facts facts, const UcxInfo& info, bool built, bool loads) {
  facts.libraries.resize(1, {.state = FileState::ok});
  facts.ucx = {0, info.version, {}, {built ? "cuda" : "cma"}};
  if (loads) facts.ucx->modules = {{"uct_cuda", 0}, {"ucm_cuda", 0}};
  return facts;
}

}  // namespace

UcxInfo read_ucx_info(std::string_view text) {
  UcxInfo info;
  for (const std::string& line : split(text, "\r\n")) read_ucx_line(info, line);
  return info;
}

bool add_pasted_gpu_ucx(Facts& facts, std::string_view text) {
  const UcxInfo info = read_ucx_info(text);
  if (lists_gpu(info)) facts = with_ucx(facts, info, true, true);
  return lists_gpu(info);
}

std::optional<PastedOutput> read_pasted_ucx_info(std::string_view text) {
  const UcxInfo info = read_ucx_info(text);
  const bool whole_list = has(info.transports, "self");
  if (info.configure.empty() && !whole_list && !lists_gpu(info)) return std::nullopt;
  PastedOutput output{"UCX", info.version};
  const auto add = [&](bool built, bool loads, Confidence confidence, FindingId id,
                       const char* summary) {
    output.readings.push_back({with_ucx({}, info, built, loads),
                               confidence,
                               {id},
                               {"ucx_configure", "ucx_transport"},
                               summary});
  };
  const bool asked_for = gpu_choice(info.configure) == true;
  // A node without a GPU lists no GPU transport either.
  if (lists_gpu(info) || (whole_list && (asked_for || info.configure.empty())))
    add(true, lists_gpu(info), asked_for ? Confidence::likely : Confidence::possible,
        FindingId::ucx_gpu_module_not_loadable,
        "UCX lists no GPU transport: its module does not load, or that node has no GPU");
  // configure takes up a toolkit that it finds, so only the transports prove that there is none.
  const Confidence sure = whole_list ? Confidence::certain : Confidence::likely;
  add(asked_for || lists_gpu(info), lists_gpu(info),
      info.configure.empty() ? Confidence::possible : sure, FindingId::ucx_built_without_gpu,
      info.configure.empty() ? "UCX lists no GPU transport, and may have been built without any"
                             : "This UCX was not configured for GPUs");
  return output;
}

}  // namespace gmd::transport::ucx

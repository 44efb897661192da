// Each type's JSON keys, listed once for both writing and reading. Keys are permanent: add, never
// rename.
#pragma once

#include <nlohmann/json.hpp>

#include "model/capability.h"
#include "model/comparison.h"
#include "model/survey.h"

namespace gmd::inline report {

using Variables = decltype(Change::env);

template <class T>
concept Optional = requires(T value) { value.has_value(); };

// `io.always` writes its key whatever the value. `io.unless_empty` leaves out empty text and lists.
#define GMD_JSON_FIELD(name) io.unless_empty(#name, it.name);
#define GMD_JSON_EACH(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GMD_JSON_FIELD, __VA_ARGS__))
#define GMD_JSON_FIELDS(Type, ...) \
  void fields(auto& io, Type& it) { GMD_JSON_EACH(__VA_ARGS__) }

// The facts
GMD_JSON_FIELDS(Copies, ipc_bytes, to_host_bytes, to_device_bytes, handles_opened)
GMD_JSON_FIELDS(RouteReport, route, text)
GMD_JSON_FIELDS(Library, name, path, role, state, via, parent, needs, sought, unresolved, stub)
GMD_JSON_FIELDS(Component, framework, name, library, plugin)
GMD_JSON_FIELDS(Mpi, vendor, product, version, abi, library, prefix, found_by, installer, configure,
                device, gpu_code, components, info_program, gtl_libraries, missing_calls,
                shadowed_by, passed_over, pmi)
GMD_JSON_FIELDS(UcxModule, name, library)
GMD_JSON_FIELDS(Ucx, library, version, modules, compiled_modules)
GMD_JSON_FIELDS(FabricPart, library, providers, gpu_code, missing_runtimes)
GMD_JSON_FIELDS(Substitute, backend, title, prefix, change, working, failing, verified_on,
                tested_in_part)
GMD_JSON_FIELDS(Program, path, binding, imports, static_cudart, mpi_on_path)
GMD_JSON_FIELDS(Interposer, library, abi)
GMD_JSON_FIELDS(Launcher, kind, given, words, path, libraries, needs_remote_shell, pmi, implied,
                container, must_see)
GMD_JSON_FIELDS(Gpu, backend, address, integrated, bar_bytes)
GMD_JSON_FIELDS(NetworkCard, name, driver)
GMD_JSON_FIELDS(ProcessLimit, resource, value)
GMD_JSON_FIELDS(Node, host, machine, root, wsl, gpus, nvidia_driver, libcuda_version,
                nvidia_open_module, peer_memory, gdrdrv, iommu_translates, kfd_usable, cards,
                interfaces, allocation, allocated_hosts, allocated_nodes, has_srun, memlock_bytes,
                acs_bridge, toolkit_cuda, toolkit_rocm, limits)
GMD_JSON_FIELDS(Setting, name, value, source, file, line)
GMD_JSON_FIELDS(Misspelling, written, meant)
GMD_JSON_FIELDS(FileProblem, path, what, hides_settings, stops_launch, line)
GMD_JSON_FIELDS(DeathReport, how, signal, at_device_address, library, symbol, waiting)
GMD_JSON_FIELDS(RankLog, host, gpus, rank, world_size, phase, records_lost, device, load_error,
                library_version, claim, memory_kinds, ucx_memory_types, rdma_device,
                cpu_reads_device, gaps, steps, death, quiet, alike)
GMD_JSON_FIELDS(NodeFact, kind, name, value, numa_node)
GMD_JSON_FIELDS(NodeGroup, hosts, facts)
GMD_JSON_FIELDS(Placement, host, rank, cpus, numa_nodes, device_uuid, device_address, out_of_reach)
GMD_JSON_FIELDS(InfoReport, version, configure, device, built_with_cuda, cuda_support, components)
GMD_JSON_FIELDS(Addition, what, why)
GMD_JSON_FIELDS(Run, purpose, backend, change, command, additions, ranks_asked, ending, status,
                milliseconds, output, ranks, info, spare_launcher, nodes, placements, timings,
                route_report)
GMD_JSON_FIELDS(PassedBuffer, argument, backend, memory, bytes)
GMD_JSON_FIELDS(Incident, hazard, buffer, detail, ranks)
GMD_JSON_FIELDS(WatchedCall, site, made_by, ranks, count, total, completed, backend, kinds,
                min_bytes, max_bytes, has_gaps, has_spaced_blocks, race_checks, unsettled_checks,
                incidents)
GMD_JSON_FIELDS(Position, call, inside, buffer, posted_by)
GMD_JSON_FIELDS(Crash, signal, at_device_address, position, frames)
GMD_JSON_FIELDS(DeviceUse, has_context, at_init, used, visible, address)
GMD_JSON_FIELDS(WatchedRank, rank, host, phase, ending, status, interrupt, emulated, gaps,
                sites_dropped, devices, copies, positions, crash)
GMD_JSON_FIELDS(Watch, program, library, world_size, is_part, obstacle, ending, status, interrupt,
                additions, ranks, calls)
GMD_JSON_FIELDS(Facts, question, node, mpi, sought, program, ucx, libfabric, to_load_another,
                libraries, interposers, launcher, spare_launcher, activation, settings, parameters,
                misspellings, problems, unemulated, runs, substitutes, watch)

void fields(auto& io, Question& it) {
  GMD_JSON_EACH(depth, device, backends, required, operations, sysroot, ranks, nodes,
                timeout_seconds, try_fix, bench)
  io.unless_default("tune_seconds", it.tune_seconds);
}

void fields(auto& io, CodePlace& it) {
  io.always("file", it.file);
  io.always("line", it.line);
  io.always("function", it.function);
  io.always("object", it.object);
  io.unless_default("offset", it.offset);
}

void fields(auto& io, CallSite& it) {
  io.always("name", it.name);
  io.always("site", it.place);
}

void fields(auto& io, DeviceReport& it) {
  GMD_JSON_FIELD(status)
  io.always("emulated", it.emulated);  // left out, it would read as a real device
  GMD_JSON_EACH(driver_file, driver_version, name, count, detail, exclusive)
}

void fields(auto& io, Step& it) {
  io.always("name", it.operation);
  io.always("bytes", it.bytes);
  io.always("memory", it.memory);
  io.always("scope", it.scope);
}

void fields(auto& io, StepEvent& it) {
  fields(io, it.step);
  io.always("outcome", it.outcome);
  io.unless_default("route", it.route);
  io.unless_empty("detail", it.detail);
  io.unless_default("gaps_before", it.gaps_before);
  io.unless_default("gaps_after", it.gaps_after);
  io.unless_default("witnessed", it.witnessed);
  io.unless_default("passes_exposed", it.passes_exposed);
  io.unless_default("relayed", it.relayed);
  io.unless_default("copies", it.copies);
}

void fields(auto& io, Timing& it) {
  io.always("scope", it.scope);
  io.always("buffers", it.buffers);
  io.always("bytes", it.bytes);
  io.always("median_ns", it.median);
  io.always("lower_quartile_ns", it.lower_quartile);
  io.always("upper_quartile_ns", it.upper_quartile);
  io.unless_default("workload", it.workload);
  io.unless_default("wrong_data", it.wrong_data);
}

void fields(auto& io, Change& it) {
  io.always("env", it.env);
  io.always("unset", it.unset);
  io.always("launcher_args", it.launcher_args);
}

// The conclusions
GMD_JSON_FIELDS(Capability, verdict, evidence, reason)
GMD_JSON_FIELDS(NodeSummary, hosts, count, differences)
GMD_JSON_FIELDS(BenchScope, scope, timings, wins_from, ceiling, share_of_ceiling)
GMD_JSON_FIELDS(Bench, backend, scopes, omitted, with_support_off)

GMD_JSON_FIELDS(JobSummary, headline, whereabouts, limits, copies)
GMD_JSON_FIELDS(RouteVerdict, route, seen, why)
GMD_JSON_FIELDS(TunedSet, name, change, left_out, caveat, within_node, between_nodes, place, rounds,
                speed, lowest_speed, highest_speed, timings, is_baseline, is_winner)
GMD_JSON_FIELDS(Tuning, backend, timed, sets, conclusion, notes)

void fields(auto& io, CallResult& it) {
  fields(io, it.site);
  GMD_JSON_EACH(ranks, count, total, backend, memory, other_memory, min_bytes, max_bytes, result)
}

void fields(auto& io, ScopeVerdict& it) {
  GMD_JSON_EACH(verdict, evidence, tested, transport)
  io.unless_default("ranks", it.ranks);
  io.unless_default("large_sends", it.route);
}

void fields(auto& io, EvidenceLine& it) {
  io.unless_empty("file", it.file);
  io.unless_default("line", it.line);
  io.unless_empty("variable", it.variable);
  io.always("text", it.text);
}

void fields(auto& io, Fix& it) {
  io.always("text", it.text);
  fields(io, it.change);
  io.always("verified_on", it.verified_on);
  io.unless_empty("recipe", it.recipe);
}

void fields(auto& io, Finding& it) {
  io.always("id", it.id);
  io.always("severity", it.severity);
  io.always("backend", it.backend);
  io.always("summary", it.summary);
  io.unless_default("is_reason", it.is_reason);
  io.unless_empty("hosts", it.hosts);
  io.always("evidence", it.evidence);
  io.always("fix", it.fix);
}

void fields(auto& io, OperationResult& it) {
  fields(io, it.step);
  io.always("result", it.result);
  io.unless_default("route", it.route);
  io.unless_empty("detail", it.detail);
}

void fields(auto& io, SettingsFix& it) {
  fields(io, it.change);
  io.always("verified_on", it.verified_on);
  io.always("operations", it.operations);
  io.unless_default("tested_in_part", it.tested_in_part);
  io.unless_default("is_direct", it.is_direct);
}

void fields(auto& io, BackendDiagnosis& it) {
  io.always("verdict", it.verdict);
  io.always("evidence", it.evidence);
  io.always("reason", it.reason);
  io.unless_empty("brief_reason", it.brief_reason);
  io.always("asked", it.asked);
  io.always("built", it.built.answer);
  io.always("enabled", it.enabled.answer);
  io.always("transport", it.transport.answer);
  io.always("usable_here", it.usable_here.answer);
  io.always("built_clue", it.built.evidence);
  io.always("enabled_clue", it.enabled.evidence);
  io.always("transport_clue", it.transport.evidence);
  io.always("usable_here_clue", it.usable_here.evidence);
  io.always("within_node", it.within_node);
  io.always("between_nodes", it.between_nodes);
  io.always("claim", it.claim);
  io.unless_empty("device", it.device);
  io.always("remedy", it.fix);
  io.unless_empty("direct_remedy", it.direct_fix);
  io.always("predicted_operations", it.predicted_operations);
  io.always("operations", it.operations);
}

// An installation's report is written beside these.
GMD_JSON_FIELDS(Installation, name, origin, modules, aliases, problem)
GMD_JSON_FIELDS(Difference, installation, effect, topic, backend, name, before, after, reason)

}  // namespace gmd::inline report

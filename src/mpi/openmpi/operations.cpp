// What Open MPI does with device buffers outside the verdict.
#include "mpi/openmpi/stack.h"

namespace gmd::mpi::openmpi {
namespace {

/// From 5.0 only osc/ucx makes a window of device memory. Before, osc/pt2pt sends as the pml does.
Answer windows(const OpenMpiStack& stack, bool ucx_offers) {
  const bool by_ucx = ucx_offers && stack.available("osc", "ucx");
  const NameList list = stack.list("osc");
  if (by_ucx && stack.ucx().lists_device_memory() && stack.ucx().faults().empty())
    return Answer::yes;
  // With a network card, osc/rdma may take the window, and hand it to a transport of its own.
  if (!stack.facts.node.cards.empty()) return Answer::unknown;
  if (stack.version.major >= 5)
    return stack.version.major == 5 && !list.names_what_it_allows() && !by_ucx ? Answer::no
                                                                               : Answer::unknown;
  return !by_ucx && list.allows({"pt2pt"}) ? Answer::yes : Answer::unknown;
}

/// From 4.1, osc/rdma takes a window in host memory, and has the CPU copy for it. In 4.1 it needs
/// btl/vader.
Answer host_windows(const OpenMpiStack& stack, const Path& path, Answer device_windows) {
  const bool by_cpu = stack.version >= Version{4, 1, 0} && stack.list("osc").allows({"rdma"}) &&
                      (stack.version.major >= 5 || stack.available("btl", "vader"));
  if (!by_cpu) return device_windows == Answer::yes ? Answer::yes : Answer::unknown;
  return stack.version.major < 6 && stack.facts.node.cards.empty() && !path.uses_ucx
             ? Answer::no
             : Answer::unknown;
}

bool stages_local_reductions(const Version& version) {
  return version >= Version{5, 0, 6} || (version.major == 4 && version >= Version{4, 1, 7});
}

}  // namespace

void judge_other_operations(Path& path, const OpenMpiStack& stack, bool ucx_offers) {
  using enum Operation;
  // Both reduce on the CPU, unless a library has taken over the collectives.
  if (path.reductions != Answer::unknown) path.set(Family::deferred_reductions, Answer::no);
  path.set(Family::accumulates, Answer::no);
  // These need not reach the code that is at fault: that depends on the version and on the ranks.
  if (path.point_to_point != Answer::no && path.reductions == Answer::no) {
    for (const Operation operation :
         {exscan, scan, reduce_scatter, reduce_scatter_block, alltoallv}) {
      if (path.answer(operation) == Answer::no) path.others[operation] = Answer::unknown;
    }
  }
  // The rest was measured only for CUDA, from 4.0.
  if (stack.backend != Backend::cuda || stack.version.major < 4 || path.local_copies != Answer::yes)
    return;
  for (const Family family : {Family::local_copies, Family::datatypes, Family::files})
    path.set(family, path.point_to_point == Answer::no ? Answer::unknown : Answer::yes);
  if (path.mixed_sends == Answer::no) path.set({sendrecv_replace}, Answer::no);
  path.set({reduce_local}, !stages_local_reductions(stack.version)
                               ? Answer::no
                               : std::max(path.reductions, Answer::unknown));
  // In 6, osc/ucx steps forward only beside pml/ucx, and a file write was seen to fail.
  const bool is_new = stack.version.major >= 6;
  path.set(Family::one_sided, windows(stack, ucx_offers && (!is_new || path.uses_ucx)));
  path.set({put_to_host, get_from_host}, host_windows(stack, path, path.answer(put)));
  if (is_new) path.doubt(Family::files);
}

}  // namespace gmd::mpi::openmpi

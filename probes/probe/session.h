// A rank's place in the job: MPI_Init, what the library claims, and the groups to test in.
#pragma once

#include <map>

#include "probe/guard.h"
#include "probe/mpi.h"
#include "probe/observation.h"
#include "probe/records.h"

namespace gmd::probe {

template <class Abi>
class Session {
  using Handle = typename Abi::Handle;

 public:
  explicit Session(Backend backend) {
    mpi("MPI_Init", nullptr, nullptr);
    install_guard();
    mpi("MPI_Comm_size", mpi.world, &world.size);
    mpi("MPI_Comm_rank", mpi.world, &world.rank);
    emit(record::World{world.rank, world.size});
    for (const Handle comm : {mpi.world, mpi.self}) {
      mpi("MPI_Comm_set_errhandler", comm, mpi.errors_return);
    }
    report_claim(backend);
    report_memory_kinds();
  }

  /// Nodes are told apart by name, because settings can make the MPI call every rank remote.
  void form_groups(std::string_view host, bool has_device) {
    struct Member {
      std::uint64_t host;
      int has_device;
      int can_expose;
    };
    constexpr int kInts = sizeof(Member) / sizeof(int);
    const Member own{std::hash<std::string_view>()(host), int{has_device}, int{can_expose()}};
    std::vector<Member> members(static_cast<std::size_t>(world.size));
    mpi("MPI_Allgather", &own, kInts, mpi.int_type, members.data(), kInts, mpi.int_type, mpi.world);
    std::map<std::uint64_t, int> nodes;  // numbered in order of their first rank
    std::vector<int> ranks_on_node;
    int local_rank = 0;
    for (int rank = 0; const Member& member : members) {
      const auto [node, is_new] = nodes.try_emplace(member.host, static_cast<int>(nodes.size()));
      if (is_new) ranks_on_node.push_back(0);
      int& count = ranks_on_node[static_cast<std::size_t>(node->second)];
      if (rank++ == world.rank) local_rank = count;
      ++count;
      all_have_devices = all_have_devices && member.has_device != 0;
      all_can_expose = all_can_expose && member.can_expose != 0;
    }
    many_nodes = nodes.size() > 1;
    const int node = nodes[own.host];
    if (nodes.size() < members.size())
      groups[Scope::within_node] = many_nodes ? split(node, world.rank) : world;
    if (many_nodes) groups[Scope::between_nodes] = pair_up(ranks_on_node, node, local_rank);
  }

  [[nodiscard]] Group<Abi> split(int colour, int order) const {
    Group<Abi> group;
    mpi("MPI_Comm_split", mpi.world, colour, order, &group.comm);
    mpi("MPI_Comm_size", group.comm, &group.size);
    mpi("MPI_Comm_rank", group.comm, &group.rank);
    return group;
  }

  const Mpi<Abi> mpi;
  Group<Abi> world{mpi.world};
  std::map<Scope, Group<Abi>> groups;
  bool many_nodes = false;
  bool all_have_devices = true;
  bool all_can_expose = true;

 private:
  /// MPICH 3.4's MPIX_Query_cuda_support aborts on success, so the general query comes first.
  void report_claim(Backend asked) {
    const int selector = pick<int>(asked, {{Backend::cuda, kMpichGpuCuda},
                                           {Backend::rocm, kMpichGpuHip},
                                           {Backend::level_zero, kMpichGpuZe}});
    const std::string query = "MPIX_Query_" + std::string(row_of(asked).short_name) + "_support";
    int supported = 0;
    if (mpi.has("MPIX_GPU_query_support")) {
      if (call(RTLD_DEFAULT, "MPIX_GPU_query_support", selector, &supported) != 0) return;
    } else if (mpi.has(query.c_str())) {
      supported = call(RTLD_DEFAULT, query.c_str());
    } else {
      return;
    }
    emit(record::Claim{supported != 0});
  }

  void report_memory_kinds() {
    if (!mpi.has("MPI_Info_get_string")) return;  // the key is younger than this function
    Handle info{};
    if (call(RTLD_DEFAULT, "MPI_Comm_get_info", mpi.world, &info) != 0) return;
    std::array<char, 512> kinds{};
    int room = kinds.size();
    int found = 0;
    call(RTLD_DEFAULT, "MPI_Info_get_string", info, "mpi_memory_alloc_kinds", &room, kinds.data(),
         &found);
    call(RTLD_DEFAULT, "MPI_Info_free", &info);
    if (found != 0) emit(record::MemoryKinds{kinds.data()});
  }

  /// A node's first rank pairs with the next node, its second with the previous, and so on. A node
  /// at fault is then the only one whose every rank fails. An odd node out makes a group of three.
  Group<Abi> pair_up(const std::vector<int>& ranks_on_node, int node, int local_rank) {
    const auto takes_part = [&](int ranks) { return ranks > local_rank; };
    const auto count =
        static_cast<int>(std::count_if(ranks_on_node.begin(), ranks_on_node.end(), takes_part));
    const auto before = static_cast<int>(
        std::count_if(ranks_on_node.begin(), ranks_on_node.begin() + node, takes_part));
    const int position = (before + local_rank % 2) % count;
    const int pair = std::min(position / 2, std::max(count / 2 - 1, 0));
    return split(local_rank * static_cast<int>(ranks_on_node.size()) + pair, position);
  }
};

}  // namespace gmd::probe

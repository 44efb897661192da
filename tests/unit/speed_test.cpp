// The ranking of `tune` on made-up times, and UCX's tables of protocols.
#include <doctest/doctest.h>

#include <random>

#include "diagnose/speed/tune.h"
#include "transport/ucx/rules.h"

namespace gmd {
namespace {

/// Each set takes that many nanoseconds, give or take `noise` of it, in five rounds.
Tuning ranked(const std::vector<double>& times, double noise, std::mt19937& random) {
  Tuning tuning{.timed = true};
  std::vector<std::vector<Round>> rounds;
  std::uniform_real_distribution<double> factor(1 - noise, 1 + noise);
  for (const double time : times) {
    tuning.sets.push_back({.name = std::to_string(rounds.size()), .is_baseline = rounds.empty()});
    for (Round& round : rounds.emplace_back(5)) {
      for (const std::size_t bytes : {kKiB, kMiB, 2 * kMiB, 4 * kMiB})
        round.push_back(
            {.bytes = bytes, .median = static_cast<std::size_t>(time * factor(random))});
    }
  }
  rank_sets(tuning, rounds);
  return tuning;
}

TEST_CASE("sets of equal speed are a tie, and a clear gain wins") {
  std::mt19937 random(19);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int i = 0; i < 200; ++i) {
    CHECK(ranked({1e6, 1e6, 0.99e6, 1.01e6}, 0.04, random).winner()->is_baseline);
    const Tuning gain = ranked({1e6, 2e6, 0.6e6, 1e6}, 0.1, random);
    CHECK(gain.winner()->name == "2");
    CHECK(gain.sets.back().name == "1");
    CHECK(gain.sets.back().place == 4);
  }
}

TEST_CASE("noise that is larger than a gain seldom makes a winner") {
  std::mt19937 random(19);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int changes = 0;
  for (int i = 0; i < 200; ++i)
    changes += int{!ranked({1e6, 1e6}, 0.5, random).winner()->is_baseline};
  CHECK(changes < 5);
}

std::optional<RouteReport> said(const Words& rows) {
  Words lines;
  for (const std::string& row : rows) {
    lines.push_back("[1.5] [n1:7:0]   " + row + '\n');
    CHECK(transport::ucx::is_protocol_log(lines.back()));
  }
  return transport::ucx::read_protocol_log(lines);
}

TEST_CASE("UCX's tables give the route between nodes") {
  const std::string remote =
      "| mpi inter-node cfg#1 | tagged message by ucp_tag_send*(multi) from ";
  const std::string read = "|  1..inf | (?) rendezvous zero-copy read from remote | ";
  CHECK(said({remote + "cuda/GPU0 |", "+---+", read + "50% on rc_mlx5/mlx5_0:1 |"}).value().route ==
        Route::rdma);
  CHECK(said({remote + "cuda/GPU0 |", read + "tcp/eth0 |"}).value().route == Route::unknown);
  CHECK(said({remote + "rocm/GPU0 |",
              "| 524289..inf | pipeline rocm_copy, fenced write to remote, frag host | "
              "rc_mlx5/mlx5_0:1 |"})
            .value()
            .route == Route::staged);
  CHECK_FALSE(said({remote + "host memory |", read + "rc_mlx5/mlx5_0:1 |"}));
  CHECK_FALSE(said({"| mpi intra-node cfg#2 | tagged message by ucp_tag_send* from cuda/GPU0 |",
                    read + "rc_mlx5/mlx5_0:1 |"}));
  CHECK_FALSE(transport::ucx::is_protocol_log("[1.5] [n1:7:0]    ib_md.c:457  UCX  ERROR failed"));
}

}  // namespace
}  // namespace gmd

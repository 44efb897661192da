// The numbers and remarks of `bench`, as every format gives them.
#pragma once

#include "model/report.h"

namespace gmd::inline report {

struct TimingAxes {
  std::vector<Buffers> buffers;
  std::vector<std::size_t> sizes;
};

TimingAxes axes_of(const BenchScope& scope);
double microseconds_of(const Timing& timing);
double gigabytes_per_second(const Timing& timing);

std::string describe_win(std::size_t from_bytes);
std::string describe_ceiling(const BenchScope& scope);  ///< which has one
Words notes_on(const Bench& bench);

}  // namespace gmd::inline report

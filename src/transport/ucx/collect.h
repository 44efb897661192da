#pragma once

#include "inspect/collector.h"

namespace gmd::transport::ucx {

void read_ucx_file(Facts& facts, const FileSystem& files, const std::string& path);

}  // namespace gmd::transport::ucx

# This code runs inside MPI ranks. It must bring no library and no symbol that the MPI could pick up.
add_library(gmd_probe_options INTERFACE)
target_include_directories(gmd_probe_options INTERFACE . "${PROJECT_SOURCE_DIR}/src")
target_compile_options(gmd_probe_options INTERFACE -fvisibility=hidden -fvisibility-inlines-hidden)
target_link_libraries(gmd_probe_options INTERFACE gmd_options Threads::Threads ${CMAKE_DL_LIBS})
# conda's compilers add a search path. As DT_RPATH it would apply to the MPI's libraries too.
target_link_options(gmd_probe_options INTERFACE
  "LINKER:--enable-new-dtags,--exclude-libs,ALL,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hide_cxx_runtime.map")

add_executable(probe
  probe/cuda_device.cpp probe/device.cpp probe/exchange.cpp probe/guard.cpp
  probe/hip_device.cpp probe/level_zero_device.cpp probe/main.cpp probe/observation.cpp
  probe/open_files.cpp probe/records.cpp probe/ucx_query.cpp)
target_link_libraries(probe PRIVATE gmd_probe_options)

add_library(gmd_witness MODULE witness/witness.cpp)
target_link_libraries(gmd_witness PRIVATE gmd_probe_options)

set_target_properties(probe gmd_witness PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${GMD_RESOURCE_BUILD_DIR}"
  LIBRARY_OUTPUT_DIRECTORY "${GMD_RESOURCE_BUILD_DIR}")
install(TARGETS probe gmd_witness DESTINATION "${GMD_RESOURCE_DIR}")
add_dependencies(gmd_resources probe gmd_witness)

add_subdirectory(emulator)

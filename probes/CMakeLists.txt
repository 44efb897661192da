# This code runs inside MPI ranks. It must bring no library and no symbol that the MPI could pick up.
add_library(gmd_probe_options INTERFACE)
target_include_directories(gmd_probe_options INTERFACE . "${PROJECT_SOURCE_DIR}/src")
target_compile_options(gmd_probe_options INTERFACE -fvisibility=hidden -fvisibility-inlines-hidden)
target_link_libraries(gmd_probe_options INTERFACE gmd_options Threads::Threads ${CMAKE_DL_LIBS})
# conda's compilers add a search path. As DT_RPATH it would apply to the MPI's libraries too.
target_link_options(gmd_probe_options INTERFACE
  "LINKER:--enable-new-dtags,--exclude-libs,ALL,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hide_cxx_runtime.map")

# A program's exceptions pass through these frames, and must find no second C++ runtime there.
set(without_exceptions -fno-exceptions -fasynchronous-unwind-tables)

add_library(gmd_common OBJECT common/objects.cpp common/observer.cpp common/whereabouts.cpp)
set_target_properties(gmd_common PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(gmd_common PRIVATE ${without_exceptions})
target_link_libraries(gmd_common PRIVATE gmd_probe_options)

add_executable(probe
  probe/cuda_device.cpp probe/device.cpp probe/exchange.cpp probe/guard.cpp
  probe/hip_device.cpp probe/level_zero_device.cpp probe/main.cpp probe/observation.cpp
  probe/open_files.cpp probe/records.cpp probe/ucx_query.cpp)
target_link_libraries(probe PRIVATE gmd_probe_options gmd_common)

file(GLOB watcher_sources CONFIGURE_DEPENDS watcher/*.cpp)
add_library(gmd_watcher MODULE ${watcher_sources})
target_link_libraries(gmd_watcher PRIVATE gmd_probe_options gmd_common)
target_compile_options(gmd_watcher PRIVATE ${without_exceptions})
target_link_options(gmd_watcher PRIVATE LINKER:-z,now,--no-undefined)

set_target_properties(probe gmd_watcher PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${GMD_RESOURCE_BUILD_DIR}"
  LIBRARY_OUTPUT_DIRECTORY "${GMD_RESOURCE_BUILD_DIR}")
install(TARGETS probe gmd_watcher DESTINATION "${GMD_RESOURCE_DIR}")
add_dependencies(gmd_resources probe gmd_watcher)

add_subdirectory(emulator)

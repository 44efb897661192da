cmake_minimum_required(VERSION 3.20...4.0)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()
project(gpu-mpi-doctor VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Tells whether an MPI will accept GPU buffers, and why not")

include(GNUInstallDirs)
option(BUILD_TESTING "Build the tests" OFF)
option(GMD_HARDWARE_TESTS "Build the programs that compare the emulator with a GPU" OFF)
option(GMD_PROBES_ONLY "Build only what runs inside ranks, which needs no library" OFF)
option(GMD_CHECK_ODR "Fail if one name has two definitions (GCC only)" OFF)
option(GMD_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_library(gmd_options INTERFACE)
target_compile_options(gmd_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections $<$<BOOL:${GMD_WARNINGS_AS_ERRORS}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(gmd_options INTERFACE -Wno-restrict)  # it misreads "text" + std::string
endif()
# A module's LD_LIBRARY_PATH often offers an older libstdc++.
target_link_options(gmd_options INTERFACE
  -static-libstdc++ -static-libgcc "LINKER:--as-needed,--gc-sections")

# The build tree has the layout of an installation, so the tool finds its parts the same way in both.
set(GMD_RESOURCE_DIR "${CMAKE_INSTALL_LIBEXECDIR}/gpu-mpi-doctor")
file(RELATIVE_PATH GMD_BIN_TO_RESOURCES
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}/gpu-mpi-doctor")
get_filename_component(GMD_RESOURCE_BUILD_DIR
  "${PROJECT_BINARY_DIR}/bin/${GMD_BIN_TO_RESOURCES}" ABSOLUTE)
add_custom_target(gmd_resources)

find_package(Threads REQUIRED)
add_subdirectory(probes)
if(GMD_PROBES_ONLY)
  return()
endif()
include(cmake/Dependencies.cmake)
add_subdirectory(src)

install(DIRECTORY share/schema DESTINATION "${CMAKE_INSTALL_DATADIR}/gpu-mpi-doctor")
install(FILES cmake/modules/FindGPUAwareMPI.cmake cmake/modules/GPUAwareMPIConfig.cmake
  DESTINATION "${CMAKE_INSTALL_DATADIR}/cmake/GPUAwareMPI")
install(FILES LICENSE README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}")
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
if(BUILD_TESTING OR GMD_HARDWARE_TESTS)
  add_subdirectory(tests/hardware)
endif()

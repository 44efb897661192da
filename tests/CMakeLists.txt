gmd_find_library(doctest doctest/doctest.h doctest-dev)
add_library(fuzz_targets STATIC fuzz/targets.cpp)
target_compile_options(fuzz_targets PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(fuzz_targets PUBLIC GMD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(fuzz_targets PUBLIC gmd_examine gmd_report gmd_triage)

# Only the sanitize preset can link it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/entry.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_compile_options(unit_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(unit_tests PRIVATE gmd_cli fuzz_targets gmd::doctest)
add_test(NAME unit COMMAND unit_tests)

# The distribution's interpreter has the packages that scripts/test installs; the one on PATH may not.
find_program(GMD_PYTHON python3 HINTS /usr/bin REQUIRED)
# The tests run the installed tree, as users do.
add_test(NAME install COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${PROJECT_BINARY_DIR}/installed")
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
add_test(NAME integration
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/isolated" "${GMD_PYTHON}" -m pytest -q
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(integration PROPERTIES FIXTURES_REQUIRED installed
  TIMEOUT 5400 ENVIRONMENT "GMD_BUILD=${PROJECT_BINARY_DIR}")

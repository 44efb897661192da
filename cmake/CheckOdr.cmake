# Two types of one name compile and link, and then corrupt memory in some builds only. GCC sees them
# when it merges its intermediate code, which fat objects carry beside their usual machine code.
function(gmd_check_odr)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    message(WARNING "GMD_CHECK_ODR needs GCC, so nothing is checked.")
    return()
  endif()
  set(archives "")
  foreach(library IN LISTS ARGN)
    target_compile_options(${library} PRIVATE -flto -ffat-lto-objects)
    target_link_options(${library} INTERFACE -fno-lto)
    list(APPEND archives "$<TARGET_FILE:${library}>")
  endforeach()
  add_custom_command(OUTPUT odr_checked.o
    COMMAND "${CMAKE_CXX_COMPILER}" -r -flto -flinker-output=rel -Werror=odr -Werror=lto-type-mismatch
      -Wl,--whole-archive ${archives} -Wl,--no-whole-archive -o odr_checked.o
    DEPENDS ${ARGN} COMMENT "Checking the one-definition rule" VERBATIM)
  add_custom_target(check_odr ALL DEPENDS odr_checked.o)
endfunction()

# Shared by the build and by the installed package.

# Sets `result` to whether the header that papigen_location.h names is there, and the condition holds.
function(papigen_probe result include_dir condition)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/papigen-probe/probe.c")
  if(NOT "C" IN_LIST languages)
    string(APPEND probe "pp")
  endif()
  file(WRITE "${probe}"
    "#include \"${include_dir}/papigen_location.h\"\n"
    "#if !(${condition})\n#error\n#elif PAPIGEN_USE_PAPI_H\n#include PAPIGEN_PAPI_HEADER\n#endif\n"
    "int main(void) { return 0; }\n")
  try_compile(papigen_probe_compiled "${CMAKE_CURRENT_BINARY_DIR}/papigen-probe" "${probe}")
  set(${result} ${papigen_probe_compiled} PARENT_SCOPE)
endfunction()

# Defines papigen::papiw, for papiwrapper.h. Without PAPI, or with -DNOPAPIW=ON, its calls do nothing.
function(papigen_add_papiw include_dir)
  if(TARGET papigen::papiw)
    return()
  endif()
  add_library(papigen::papiw INTERFACE IMPORTED GLOBAL)
  target_include_directories(papigen::papiw INTERFACE "${include_dir}")
  if(papigen_PAPI_FOUND AND TARGET papigen::papigen AND NOT NOPAPIW)
    target_link_libraries(papigen::papiw INTERFACE papigen::papigen)
  else()
    message(STATUS "papigen: building without PAPI; the calls of papiwrapper.h do nothing")
    target_compile_definitions(papigen::papiw INTERFACE NOPAPIW)
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if("CXX" IN_LIST languages)
    target_compile_features(papigen::papiw INTERFACE cxx_std_17)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      separate_arguments(openmp UNIX_COMMAND "${OpenMP_CXX_FLAGS}")
      target_compile_options(papigen::papiw INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${openmp}>")
      target_link_libraries(papigen::papiw INTERFACE ${OpenMP_CXX_LIBRARIES})
    endif()
  endif()
endfunction()

# Shared by the build and by the installed package.

# Sets papigen_PAPI_FOUND to whether the papi.h that papigen_location.h names can be compiled.
function(papigen_find_papi include_dir)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/papigen-probe/probe.c")
  if(NOT "C" IN_LIST languages)
    string(APPEND probe "pp")
  endif()
  file(WRITE "${probe}"
    "#include \"${include_dir}/papigen_location.h\"\n"
    "#include PAPIGEN_PAPI_HEADER\n"
    "int main(void) { return PAPI_OK; }\n")
  try_compile(papigen_probe_compiled "${CMAKE_CURRENT_BINARY_DIR}/papigen-probe" "${probe}")
  set(papigen_PAPI_FOUND ${papigen_probe_compiled} PARENT_SCOPE)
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

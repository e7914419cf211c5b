# Builds and installs libpapigen, for the PAPI that this tree was generated from or for $PAPI_DIR.
# Gives papigen::papigen and papigen::papiw, through add_subdirectory or find_package(papigen).
cmake_minimum_required(VERSION 3.16)
project(papigen VERSION 0.1.0 LANGUAGES C)

include(CMakePackageConfigHelpers)

option(PAPIGEN_NEED_PAPI "Fail without papi.h, instead of building without one" OFF)
set(PAPI_DIR "$ENV{PAPI_DIR}" CACHE PATH "The prefix in which PAPI is installed")
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

# The public headers are staged so that their papigen_location.h can record PAPI_DIR, and whether
# there was a papi.h. Programs that use the library then see the same constants, with no flags.
set(staged "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${staged}")
file(GLOB public_headers CONFIGURE_DEPENDS include/*.h ../bindings/cpp/*.h)
list(FILTER public_headers EXCLUDE REGEX "/papigen_location\\.h$")
foreach(header IN LISTS public_headers)
  configure_file("${header}" "${staged}" COPYONLY)
endforeach()
file(READ include/papigen_location.h location)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/papigen_location.h)
if(PAPI_DIR)
  if(NOT EXISTS "${PAPI_DIR}/include/papi.h")
    message(FATAL_ERROR "PAPI_DIR is ${PAPI_DIR}, but ${PAPI_DIR}/include/papi.h does not exist.")
  endif()
  set(papi_defines
      "PAPIGEN_PAPI_HEADER=\"${PAPI_DIR}/include/papi.h\"" "PAPIGEN_PAPI_PREFIX=\"${PAPI_DIR}\"")
endif()

function(papigen_stage_location)
  foreach(define IN LISTS papi_defines)
    string(REGEX REPLACE "^([A-Z_]+)=(.*)" "#ifndef \\1\n#define \\1 \\2\n#endif\n" define "${define}")
    string(PREPEND location "${define}")
  endforeach()
  file(WRITE "${PROJECT_BINARY_DIR}/draft/papigen_location.h" "${location}")
endfunction()

include(papigen-helpers.cmake)
papigen_stage_location()
papigen_probe(papigen_PAPI_FOUND "${PROJECT_BINARY_DIR}/draft" PAPIGEN_USE_PAPI_H)
if(papigen_PAPI_FOUND)
  list(APPEND papi_defines PAPIGEN_USE_PAPI_H=1)
elseif(PAPIGEN_NEED_PAPI)
  message(FATAL_ERROR "Cannot find papi.h. Install PAPI (libpapi-dev), or set PAPI_DIR to its prefix.")
else()
  list(APPEND papi_defines PAPIGEN_USE_PAPI_H=0)
endif()
papigen_stage_location()
configure_file("${PROJECT_BINARY_DIR}/draft/papigen_location.h" "${staged}" COPYONLY)

file(GLOB sources CONFIGURE_DEPENDS */*.c */generated/*.c)
add_library(papigen SHARED ${sources})
add_library(papigen::papigen ALIAS papigen)
set_target_properties(papigen PROPERTIES
  C_STANDARD 11
  C_EXTENSIONS OFF
  C_VISIBILITY_PRESET hidden
  VERSION ${PROJECT_VERSION}
  SOVERSION 1) # Raise it when a record's layout changes.
target_compile_definitions(papigen PRIVATE ${papi_defines})
target_compile_options(papigen PRIVATE -Wall -Wextra)
target_include_directories(papigen PRIVATE . include INTERFACE
  "$<BUILD_INTERFACE:${staged}>" $<INSTALL_INTERFACE:include>)
# The core's thread and fork handlers must outlive a dlclose.
target_link_libraries(papigen PRIVATE -pthread -Wl,-z,nodelete ${CMAKE_DL_LIBS})

configure_file(papigen.pc.in papigen.pc @ONLY)
install(TARGETS papigen EXPORT papigen-targets LIBRARY DESTINATION lib)
install(EXPORT papigen-targets NAMESPACE papigen:: DESTINATION lib/cmake/papigen)
install(FILES "${PROJECT_BINARY_DIR}/papigen.pc" DESTINATION lib/pkgconfig)
papigen_add_papiw("${staged}")

write_basic_package_version_file(papigen-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY "${staged}/" DESTINATION include)
install(FILES
  papigen-config.cmake papigen-helpers.cmake "${PROJECT_BINARY_DIR}/papigen-config-version.cmake"
  DESTINATION lib/cmake/papigen)

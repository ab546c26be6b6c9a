# The libraries that Cairn links. Each comes from the system, or else from a pinned download.
include(FetchContent)
find_package(Threads REQUIRED)

option(CAIRN_DOWNLOAD "Download the libraries that the system lacks, rather than leave out what needs them" ON)

# Ends the caller's search, and defines CN_WITHOUT_NAME for the sources.
macro(cairn_go_without_unless_downloading name)
  if(NOT CAIRN_DOWNLOAD)
    message(STATUS "Building without ${name}")
    string(TOUPPER ${name} upper_name)
    add_compile_definitions(CN_WITHOUT_${upper_name})
    return()
  endif()
endmacro()

# Sets NAME_LIBRARY. The download's own build must define a target called NAME. WITHOUT lists options to switch off.
function(cairn_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;GITHUB;TAG" "WITHOUT")
  find_library(${name}_SYSTEM_LIBRARY ${name})
  find_path(${name}_SYSTEM_INCLUDE ${arg_HEADER})
  if(${name}_SYSTEM_LIBRARY AND ${name}_SYSTEM_INCLUDE)
    add_library(system::${name} UNKNOWN IMPORTED)
    set_target_properties(system::${name} PROPERTIES IMPORTED_LOCATION ${${name}_SYSTEM_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${${name}_SYSTEM_INCLUDE})
    set(${name}_LIBRARY system::${name} PARENT_SCOPE)
    return()
  endif()

  cairn_go_without_unless_downloading(${name})
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  # The downloads are written for older releases of CMake.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  foreach(option ${arg_WITHOUT})
    set(${option} OFF)
  endforeach()
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${arg_GITHUB}.git GIT_TAG ${arg_TAG})
  FetchContent_MakeAvailable(${name})
  set_target_properties(${name} PROPERTIES SYSTEM ON) # As an option above, this breaks the download in CMake 3.25.1.
  set(${name}_LIBRARY ${name} PARENT_SCOPE)
endfunction()

cairn_dependency(cpuinfo HEADER cpuinfo.h GITHUB pytorch/cpuinfo TAG 082deffc80ce517f81dc2f3aebe6ba671fcd09c9
  WITHOUT CPUINFO_BUILD_TOOLS CPUINFO_BUILD_UNIT_TESTS CPUINFO_BUILD_MOCK_TESTS CPUINFO_BUILD_BENCHMARKS)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  cairn_dependency(Zydis HEADER Zydis/Zydis.h GITHUB zyantific/zydis TAG v4.0.0
    WITHOUT ZYDIS_BUILD_EXAMPLES ZYDIS_BUILD_TOOLS ZYDIS_BUILD_DOXYGEN)
endif()
cairn_dependency(zip HEADER zip.h GITHUB nih-at/libzip TAG v1.10.1
  WITHOUT BUILD_TOOLS BUILD_REGRESS BUILD_EXAMPLES BUILD_DOC ENABLE_COMMONCRYPTO ENABLE_GNUTLS ENABLE_MBEDTLS
          ENABLE_OPENSSL ENABLE_BZIP2 ENABLE_LZMA ENABLE_ZSTD LIBZIP_DO_INSTALL)
set(JANSSON_WITHOUT_TESTS ON)
cairn_dependency(jansson HEADER jansson.h GITHUB akheron/jansson TAG v2.14
  WITHOUT JANSSON_BUILD_DOCS JANSSON_EXAMPLES JANSSON_INSTALL)
if(TARGET jansson)
  target_include_directories(jansson INTERFACE $<BUILD_INTERFACE:$<TARGET_PROPERTY:jansson,BINARY_DIR>/include>)
endif()

# Sets NAME_INCLUDE, for a library that is used through its header alone. FOLDER is where the download has that.
function(cairn_header_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;GITHUB;TAG;FOLDER" "")
  find_path(${name}_SYSTEM_INCLUDE ${arg_HEADER} NO_CMAKE_FIND_ROOT_PATH)
  if(${name}_SYSTEM_INCLUDE)
    set(${name}_INCLUDE ${${name}_SYSTEM_INCLUDE} PARENT_SCOPE)
    return()
  endif()
  cairn_go_without_unless_downloading(${name})
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${arg_GITHUB}.git GIT_TAG ${arg_TAG}
                       SOURCE_SUBDIR nothing-to-build)
  FetchContent_MakeAvailable(${name})
  set(${name}_INCLUDE ${${name}_SOURCE_DIR}/${arg_FOLDER} PARENT_SCOPE)
endfunction()

cairn_header_dependency(xxhash HEADER xxhash.h GITHUB Cyan4973/xxHash TAG v0.8.2)
cairn_header_dependency(dlpack HEADER dlpack/dlpack.h GITHUB dmlc/dlpack TAG v1.1 FOLDER include)
cairn_header_dependency(vulkan HEADER vulkan/vulkan_core.h GITHUB KhronosGroup/Vulkan-Headers TAG v1.3.239 FOLDER include)

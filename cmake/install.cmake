# The libraries that users link, and their installation with headers, a CMake package and pkg-config files.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Options structs may still grow, so each minor release has its own ABI.
set(abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(runtime_system_libraries pthread dl m)
set(compiler_system_libraries ${runtime_system_libraries})
set(compiler_archives cairn_compiler cairn_runtime)
foreach(name cpuinfo Zydis)
  if(TARGET system::${name})
    list(PREPEND compiler_system_libraries ${name})
  endif()
endforeach()
# A downloaded dependency is built in, as it is installed nowhere.
foreach(name cpuinfo Zydis Zycore)
  if(TARGET ${name})
    list(APPEND compiler_archives ${name})
  endif()
endforeach()

# Defines cairn::NAME and cairn::NAME_static, as libFILE. Both are made of one object in which every name but
# the API's is local, so that not even the static library can clash with a name of the program that links it.
function(cairn_library name file description)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/lib${file}.o)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_custom_command(OUTPUT ${object} DEPENDS ${ARGN} COMMENT "Combining lib${file}" COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${object} -Wl,--whole-archive ${archives} -Wl,--no-whole-archive
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=cairn_* ${object})
  add_custom_target(${name}_object DEPENDS ${object})

  add_library(installed_${name} SHARED ${object})
  add_library(installed_${name}_static STATIC ${object})
  set_target_properties(installed_${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${abi_version})
  foreach(export ${name} ${name}_static)
    set(target installed_${export})
    add_library(cairn::${export} ALIAS ${target})
    add_dependencies(${target} ${name}_object)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${export} OUTPUT_NAME ${file} LINKER_LANGUAGE C
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                          ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${target} PRIVATE ${${name}_system_libraries})
    install(TARGETS ${target} EXPORT cairn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endforeach()

  list(TRANSFORM ${name}_system_libraries PREPEND -l OUTPUT_VARIABLE private_flags)
  list(JOIN private_flags " " private_flags)
  file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/cairn.pc.in ${file}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

cairn_library(runtime cairn_runtime "Loads and calls saved Cairn executables" cairn_runtime)
cairn_library(compiler cairn "Cairn's tensor compiler, with its runtime" ${compiler_archives})

install(TARGETS cairn cairn-opt EXPORT cairn)
install(DIRECTORY include/cairn TYPE INCLUDE)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cairn)
install(EXPORT cairn NAMESPACE cairn:: FILE cairnConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(cairnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cairnConfigVersion.cmake DESTINATION ${package_folder})

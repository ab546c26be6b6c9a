# A project of its own, which builds against an installed Cairn.
cmake_minimum_required(VERSION 3.25)
project(classify LANGUAGES C)

find_package(cairn 0.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE cairn::runtime PkgConfig::stb)

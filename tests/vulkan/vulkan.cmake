# Gives unit tests the environment beside this file, and keeps Vulkan's libraries in sight of LeakSanitizer.
set(HERE ${CMAKE_CURRENT_LIST_DIR})
set(ARCH ${CMAKE_SYSTEM_PROCESSOR})
file(STRINGS ${HERE}/environment vulkan_environment REGEX "^[^#]")
string(CONFIGURE "${vulkan_environment}" vulkan_environment)
set_tests_properties(gpu_test spirv_test PROPERTIES ENVIRONMENT "${vulkan_environment}")

add_library(keep_loaded OBJECT EXCLUDE_FROM_ALL ${HERE}/keep_loaded.c)
if(CMAKE_C_FLAGS MATCHES "-fsanitize=address")
  target_link_libraries(cairn PRIVATE keep_loaded)
  target_link_libraries(gpu_test PRIVATE keep_loaded)
  target_link_libraries(spirv_test PRIVATE keep_loaded)
endif()
target_include_directories(spirv_test SYSTEM PRIVATE ${vulkan_INCLUDE})

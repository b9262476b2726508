# libfabric.so.1 in this folder passes every call to the real library, but swaps the two halves of each message.
find_library(LIBFABRIC_LIBRARY fabric REQUIRED)
add_library(swapping_libfabric SHARED swapping_libfabric.cpp)
target_include_directories(swapping_libfabric SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR})
target_compile_definitions(swapping_libfabric PRIVATE REAL_LIBFABRIC="${LIBFABRIC_LIBRARY}")
target_link_libraries(swapping_libfabric PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(swapping_libfabric PROPERTIES OUTPUT_NAME fabric SOVERSION 1)

# libfabric.so.1 in this folder passes every call to the real library, and adds one fault.
find_library(LIBFABRIC_LIBRARY fabric REQUIRED)
add_library(faulty_libfabric SHARED faulty_libfabric.cpp)
target_include_directories(faulty_libfabric SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR})
target_compile_definitions(faulty_libfabric PRIVATE REAL_LIBFABRIC="${LIBFABRIC_LIBRARY}")
target_link_libraries(faulty_libfabric PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faulty_libfabric PROPERTIES OUTPUT_NAME fabric SOVERSION 1)

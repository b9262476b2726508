fabricgate_unit_tests(node fg_agent)

add_subdirectory(host_engine)
add_subdirectory(nccl_engine)

fabricgate_part(agent AGENT)
fabricgate_part(engines AGENT OPTIMISE 3)
fabricgate_part(engines/host AGENT OPTIMISE 3 SYSTEM_HEADERS ${LIBFABRIC_INCLUDE_DIR})
fabricgate_part(engines/nccl AGENT)
fabricgate_part(facts AGENT SYSTEM_HEADERS ${LIBFABRIC_INCLUDE_DIR} ${IBVERBS_INCLUDE_DIR})

add_subdirectory(agent)
add_subdirectory(nvidia)

fabricgate_stage(facts fg_base)
target_include_directories(fg_facts SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR} ${IBVERBS_INCLUDE_DIR})

fabricgate_stage(search fg_base)
target_compile_options(fg_search PRIVATE -O2)

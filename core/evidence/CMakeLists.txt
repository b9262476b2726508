fabricgate_stage(evidence fg_wire)
target_compile_options(fg_evidence PRIVATE -O2)

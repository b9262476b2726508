fabricgate_stage(judge fg_evidence fg_plugin fg_floor)

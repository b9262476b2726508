fabricgate_stage(pipeline fg_plan fg_measure fg_judge)

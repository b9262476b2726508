fabricgate_stage(baseline fg_judge)

fabricgate_stage(launch fg_pipeline)

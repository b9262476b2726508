fabricgate_stage(report fg_pipeline)

fabricgate_stage(measure fg_fleet)

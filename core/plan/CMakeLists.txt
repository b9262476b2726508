fabricgate_stage(plan fg_select fg_floor)

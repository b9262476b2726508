fabricgate_stage(floor fg_recipe fmt::fmt)

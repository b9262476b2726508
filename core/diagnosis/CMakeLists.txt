fabricgate_stage(diagnosis fg_judge fg_recipe)

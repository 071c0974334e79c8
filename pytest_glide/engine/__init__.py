"""Running a plan: ask, score, summarise, rule."""

"""Structure predictors: published methods and ours, on one trainer and one decoder."""

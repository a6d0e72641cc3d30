"""One search loop, with grid, genetic and Optuna strategies behind it."""

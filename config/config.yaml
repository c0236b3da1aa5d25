# The example, which runs when no other config is given. docs/config.md lists every key, and
# `hstat init table.csv --target y` writes a config for your own table.

datasets:
  # Made up, so the truth is known: temperature interacts with pressure, and catalyst with time.
  reactor:
    path: data/reactor.csv
    target_column: yield
    models: [forest, tested_boosting]

  # Real, from scikit-learn: the progress of diabetes in 442 patients after a year.
  diabetes:
    path: data/diabetes.csv
    target_column: progression
    categorical_cols: [sex]
    models: [forest, boosting]

models:
  forest:
    model_type: random_forest
    max_depth: 5 # a list, such as [3, 5, 8], makes one run a value

  boosting:
    model_type: gradient_boosting

  tested_boosting:
    model_type: gradient_boosting
    analysis:
      # Each replicate is a refit. 19 is the fewest that can reach p = 0.05; for a paper, use 199.
      null_replicates: 19
      bootstrap_replicates: 10

report:
  top_k_pairs: 5
  language: en # zh: figures, report and methods text in Chinese
  sheet_names: zh # en: the same sheets under English names

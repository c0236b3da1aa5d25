# The example, which runs when no other config is given. docs/config.md lists every key, and
# `hstat init table.csv --target y` writes a config for your own table.

datasets:
  # Made up, so the truth is known: temperature interacts with pressure, and catalyst with time.
  reactor:
    path: data/reactor.csv
    target_column: yield

  # Real, from scikit-learn: the progress of diabetes in 442 patients after a year.
  diabetes:
    path: data/diabetes.csv
    target_column: progression
    categorical_cols: [sex]
    models: [auto]

models:
  auto:
    model_type: auto # the best of a few candidates, by cross-validation

  boosting:
    model_type: gradient_boosting
    max_depth: 3 # a list, such as [3, 5, 8], makes one run a value
    analysis:
      cv_folds: 5 # so that the summary can compare it with auto

report:
  top_k_pairs: 5
  language: en # zh: figures, report and paper in Chinese
  sheet_names: zh # en: the same sheets under English names

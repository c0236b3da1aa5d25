# The inputs and settings that depend on the config.

import html

from hstat.models.catalog import CANDIDATES
from hstat.statistics import variants


def table(wildcards):
    """The stamp has its hash, so its date is ignored. A missing one fails its dataset alone."""
    path = run_of(wildcards).table["path"]
    if session.invocation.is_made_by_a_rule(path):
        return path
    return ancient(path) if Path(path).is_file() and not re.search("[{}]", path) else []


def fits_on_one_core(run):
    return run.model_type == "gradient_boosting"


def cores_of_fit(wildcards):
    return 1 if fits_on_one_core(run_of(wildcards)) else cores()(wildcards)


def units_of(wildcards):
    run = run_of(wildcards)
    is_needed = run.analysis["split_by_unit"] and run.model_type != "file"
    return filled([DATASET.units, DATASET.dependence] if is_needed else [], wildcards)


def candidates_of(wildcards):
    names = CANDIDATES if run_of(wildcards).model_type == "auto" else ()
    return filled(map(RUN.candidate, names), wildcards)


def scale_of_auto(wildcards):
    """`auto` passes over a forest where log-odds are explained. No other fit heeds the scale."""
    run = run_of(wildcards)
    return run.analysis["scale"] if run.model_type == "auto" else "probability"


def batch_count(wildcards):
    batches = run_of(wildcards).analysis["pair_batches"]
    if batches != "per_pair":
        return batches
    import pyarrow.parquet

    pair_list, mark = map(Path, filled([RUN.pair_list, PAIRS_LISTED], wildcards))
    # Snakemake makes no missing file for results that exist, and would see no job after this one.
    if pair_list.exists() and mark.parent.exists() and not mark.exists():
        mark.touch()
    checkpoints.count_pairs.get(**wildcards)
    return pyarrow.parquet.read_metadata(pair_list).num_rows


def each_batch(path_of):
    def paths(wildcards):
        batches = batch_count(wildcards)
        return filled((path_of(batch, batches) for batch in range(1, batches + 1)), wildcards)

    return paths


def batches_side_by_side(run):
    batches = run.analysis["pair_batches"]
    return float("inf") if batches == "per_pair" else batches


def grid_follows_model(wildcards):
    """A model from a file may take numbers as categories, which have no values in between."""
    run = run_of(wildcards)
    return run.model_type == "file" and run.analysis["snap_grid"]


def needed_for_grid(wildcards):
    return filled(FITTED if grid_follows_model(wildcards) else PREPARED, wildcards)


def variant_of_run(wildcards):
    run = run_of(wildcards)
    scale, group_dummies = run.analysis["scale"], run.analysis["group_dummies"]
    return variants.variant_of(run.model, run.model_type, run.model_settings, scale, group_dummies)


def model_of_variant(wildcards):
    """The test of a model from a file reads the model, to see whether it has a log link."""
    if not wildcards.variant.startswith(variants.OF_MODEL):
        return []
    model = wildcards.variant.removeprefix(variants.OF_MODEL)
    paths = [RUN.model, RUN.encoding, RUN.training, RUN.output]
    return filled(paths, {"dataset": wildcards.dataset, "model": model})


def group_of_test(wildcards):
    """The test of a model from a file lies between the stages of its run."""
    model = wildcards.variant.removeprefix(variants.OF_MODEL)
    is_shared = model == wildcards.variant
    return None if is_shared else group_of(session.runs[f"{wildcards.dataset}/{model}"])


def test_of_run(wildcards):
    variant = variant_of_run(wildcards)
    return filled([DATASET.pair_test(variant), DATASET.pair_test_record(variant)], wildcards)


def replicate_inputs(wildcards):
    null_model = [RUN.null_model] * (wildcards.kind == "null")
    grid = [RUN.grid] * (run_of(wildcards).analysis["estimator"] == "grid")
    return filled(null_model + grid, wildcards)


def replicates(wildcards):
    analysis = run_of(wildcards).analysis
    paths = (
        RUN.replicate(kind, number)
        for kind in ("null", "bootstrap")
        for number in range(1, analysis[f"{kind}_replicates"] + 1)
    )
    return filled(paths, wildcards)


def top_pairs_of_bootstrap(wildcards):
    """Without the bootstrap, a new `top_k_pairs` changes no table."""
    run = run_of(wildcards)
    return run.report["top_k_pairs"] if run.analysis["bootstrap_replicates"] else None


def list_with_picture(wildcards):
    (picture,) = filled([RUN.plots / "{picture}"], wildcards)
    is_further = Path(session.records.writer_of(Path(picture)) or "").name == "figures"
    return filled([RUN.more_figure_list if is_further else RUN.figure_list], wildcards)


def caption(wildcards, input):
    """Users' names in it must stay text in the HTML of `--report`."""
    if not session.invocation.reports:
        return ""
    import pandas

    captions = pandas.read_parquet(input[0]).set_index("file")["caption"]
    return html.escape(" ".join(captions[f"plots/{wildcards.picture}"].split()))


def for_snakemakes_report(wildcards):
    """Under `--report`, the pages and pictures that have been made."""
    for name, run in session.runs.items() if session.invocation.reports else ():
        for job in ("report", "workbook", "plots", "figures"):
            record = session.records.get(f"{name}/{job}")
            for file in record.files if record else ():
                path = str(RESULTS.folder / name / file)
                if file.endswith(".png"):
                    yield path
                elif job in ("report", "workbook"):
                    yield report(path, None, run.dataset, run.model, labels={"item": job})


def config_of_run(wildcards):
    return run_of(wildcards).settings


def runs(wildcards):
    return [
        dict(dataset=run.dataset, model=run.model, status="ok", error=None, settings=run.settings)
        for run in session.study.runs
    ]


def language(wildcards):
    return session.study.runs[0].report["language"]

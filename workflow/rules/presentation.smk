# Figures, workbooks and pages, from the finished tables.


# The main figures.
use rule train as plots with:
    output:
        mark("plots"),
    priority: 6
    resources:
        mem_mb=memory(copies=2),
        runtime=minutes(per_megabyte=0.01),


# ICE and ALE for every feature, and every top pair in detail.
use rule train as more_figures with:
    output:
        mark("figures"),
    priority: 6
    resources:
        mem_mb=memory(copies=4),
        runtime=minutes(per_megabyte=1),


use rule plots as workbook with:
    output:
        mark("workbook"),


use rule plots as report with:
    output:
        mark("report"),


# A self-contained, timestamped copy of the run. The target of this name asks for one a run.
use rule plots as export_run with:
    output:
        mark("export"),


# The runs compared.
use rule plots as summary with:
    output:
        mark("summary", scope=()),
    log:
        log_file(scope=()),
    localrule: True

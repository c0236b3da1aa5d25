# Telling real interactions from noise.


# The additive model from which the null replicates draw their responses.
use rule train as null_model with:
    output:
        mark("null_model"),
    priority: 2
    resources:
        mem_mb=memory(copies=5),
        runtime=minutes(per_megabyte=1),


# One refit and its statistics. Its number seeds it, so asking for more computes only the new ones.
use rule train as replicate with:
    output:
        mark(r"(?:null|bootstrap)-\d+"),
    priority: 2
    resources:
        mem_mb=memory(copies=7),
        runtime=minutes(per_megabyte=2),

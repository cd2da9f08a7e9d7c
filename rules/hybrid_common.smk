# The hybrid study's names, comparisons, inputs and job sizes, for the rules of hybrid.smk.

HYBRID = CONFIG.hybrid
DESIGNS = HYBRID.designs()
DESIGN = "results/hybrid{design}"
RATINGS = "results/hybrid/ratings/{table}"
HYBRID_SEEDS = range(HYBRID.first_seed, HYBRID.first_seed + HYBRID.seeds)
SEEDS_PER_JOB = 30
HYBRID_AGENTS = ("aif", "pomdp", "contrastive", "rl")
HYBRID_COMPARISONS = [
    *(("primary", "mix", f"{agent}_learning", "utility") for agent in HYBRID_AGENTS),
    *(("primary", "paper_mix", agent, "utility") for agent in HYBRID_AGENTS),
    *(
        ("exploratory", "mix", other, metric)
        for other in HYBRID.strategies
        for metric in ("utility", "accuracy", "utility_slope", "accuracy_slope")
        if other != "mix"
        and not (metric == "utility" and other.removesuffix("_learning") in set(HYBRID_AGENTS) - {other})
    ),
    ("exploratory", "paper_mix", "greedy_efe", "utility"),
]


def hybrid_runs(kind):
    """A design's files of one kind, from every strategy and block of seeds."""
    return lambda wildcards: expand(
        f"{DESIGN}/runs/{{strategy}}/{{block}}.{kind}.parquet",
        design=wildcards.design,
        strategy=DESIGNS[wildcards.design].strategies,
        block=seed_blocks(HYBRID.first_seed, HYBRID.seeds, SEEDS_PER_JOB),
    )


def hybrid_visits(wildcards, seeds):
    """Thousands of visits that one strategy makes in a design."""
    world, scenarios, _ = DESIGNS[wildcards.design]
    return world.users * len(scenarios) * seeds / 1000


def hybrid_all_runs(wildcards):
    """The runs of all strategies in a design."""
    _, scenarios, strategies = DESIGNS[wildcards.design]
    return len(scenarios) * len(strategies) * HYBRID.seeds


def hybrid_minutes(world, runs):
    """A generous time for the slowest strategy."""
    cells = world.classes * (world.classes + (world.items + world.questions) * (1 + world.questions))
    return 3 + world.users * world.steps * (runs * cells / 3e8 + 1e-4)


def ratings_megabytes(wildcards):
    path = HYBRID.ratings[wildcards.table].file.path
    return path.stat().st_size / (3e5 if path.suffix == ".parquet" else 1e6)


def tuning_seeds(wildcards):
    seeds = range(HYBRID.tuning.first_seed, HYBRID.tuning.first_seed + HYBRID.tuning.seeds)
    if set(seeds) & set(HYBRID_SEEDS):
        stop("hybrid.tuning would use seeds of the study: move hybrid.tuning.first_seed past them")
    return list(seeds)


def tuned(names):
    return [f"results/hybrid/tuning/{name}.json" for name in names if name in HYBRID.strategies]

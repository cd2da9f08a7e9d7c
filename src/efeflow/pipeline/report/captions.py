"""The figures' captions, for our report and for Snakemake's. The numbers are those of the papers."""

CAPTIONS = {
    "sensor": {
        "figure3_strategies": "Figure 3. Each strategy's seed means (small), and their mean and interval.",
        "figure4_resources": "Figure 4. Accuracy, its cost, and calibration. A point's area is its bin size.",
        "figure9_contrasts": "Figure 9. Exploratory paired differences, with marginal intervals.",
        "figure10_thresholds": "Figure 10. The adaptive strategy at each threshold, on the same trials.",
        "figure7_sensors": "Figure 7. The tensors of the metadata strategy, as read from GNN.",
        "figure7_stay_switch": "Figure 7, continued. The stay/switch control, as read from GNN.",
        "figure8_decomposition": "Figure 8. One step of expected free energy in the control model.",
        "criticism": "In each world, alarms raised without labels, and accuracy after revision.",
    },
    "action": {
        "figure5_actions": "Figure 5. Seed means (small), their mean and interval, and the exact value.",
        "figure11_surface": "Figure 11. The exact policy. The line marks equal G; the cross, the design.",
        "figure7_active_sensing": "Figure 7. The task's tensors, as read from GNN. Action 1 inspects.",
    },
    "mismatch": {
        "figure6_mismatch": "Figure 6. Exact scores of a fixed agent as the world's reliability varies.",
        "criticism": "Alarms on sampled trials, their delay, and the exact log loss after revision.",
    },
    "sources": {
        "strategies": "Each strategy's scores on held-out items, with intervals over splits.",
        "frontier": "Quality against reports per item, and calibration on held-out items.",
        "sources": "Each source's estimated accuracy, and the evidence against the model.",
    },
    "hybrid": {
        "scenarios": "Utility per step in each scenario, with intervals over seeds.",
        "noise": "Figure 4. Accuracy and utility as noise rises.",
        "degradation": "Figure 5. The loss from the lowest to the highest noise.",
        "ablations": "Figure 6. Ablations and single agents; the line marks mix.",
        "explanations": "Why each sampled action was preferred to its runner-up, by agent and term.",
    },
}


def captions(study: str, *names: str) -> dict[str, str]:
    """The captions of the named figures of a study, or of all its figures."""
    return {name: CAPTIONS[study][name] for name in names or CAPTIONS[study]}

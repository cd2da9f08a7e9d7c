"""What figures and the report call the strategies and metrics."""

STRATEGY_LABELS = {
    "aide": "AIDE",
    "mbe": "MBE",
    "dai": "DAI",
    "trans_seq": "TRANS-SEQ",
    "ssm_gen": "SSM-GEN",
    "retrieval": "Retrieval",
    "template": "Template",
    "no_ei": "AIDE-noEI",
    "no_pi": "AIDE-noPI",
    "no_vae": "AIDE-noVAE",
    "no_dyn": "AIDE-noDyn",
    "no_diff": "AIDE-noDiff",
    "shuffled": "Shuffled latents",
    "unchecked": "Raw draft",
    "unchecked_shuffled": "Raw draft, shuffled",
    "reference": "Reference",
}
METRIC_LABELS = {
    "bleu": "BLEU",
    "rouge_l": "ROUGE-L",
    "bertscore": "BERTScore",
    "consistency": "Consistency",
    "trend_accuracy": "Trend accuracy",
    "log_loss": "Log loss",
    "agreement": "Agrees with forecast",
    "unsupported": "Unsupported claims",
    "unsupported_reasons": "Unsupported reasons",
    "human": "Human score (z)",
}

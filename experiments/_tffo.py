"""The data sets of TFFO-CNN, which its studies share. Its recordings are not public."""

# Table 1: healthy windows, then those of seven faults.
SETS = {
    name: {"set": name, "counts": (healthy, *[50] * 7)}
    for name, healthy in {"1": 50, "2": 250, "3": 500}.items()
}
SNRS = [-4, -2, 0, 2, 4]
METHODS = ["none", "smote", "gan", "lstm"]

# Images of 32 x 300 in place of 98 x 2400, and a third of the epochs.
QUICK = {"features": {"height": 32, "hop": 8}, "epochs": 20}
STUDY = {
    "data": "sim:classes=8,healthy_seconds=27",
    "recipe": "tffo",
    "fit_counts": True,
    "quick": QUICK,
}

"""The sets and published figures of KAMS, which its studies share."""


def _sets(labels: str, **counts: tuple[int, ...]) -> dict[str, dict[str, int]]:
    return {name: dict(zip(labels.split(), row, strict=True)) for name, row in counts.items()}


# Tables 3 and 4.
COUNTS = _sets(
    "K001 KA03 KA05 KA07 KI01 KI03",
    A=(500, 15, 12, 9, 7, 5),
    B=(500, 30, 23, 15, 14, 10),
    C=(500, 75, 61, 52, 29, 25),
    D=(500, 150, 130, 106, 70, 50),
) | _sets(
    "N O I B C",
    E=(480, 8, 6, 5, 4),
    F=(480, 12, 11, 9, 6),
    G=(480, 40, 33, 27, 20),
    H=(480, 96, 82, 65, 48),
)
SETS = {name: {"set": name, "counts": counts} for name, counts in COUNTS.items()}

# Accuracy in percent on sets A to H, from Tables 6 and 10.
SAMPLERS = {
    "begsmote": (86.69, 88.52, 89.96, 96.93, 89.14, 92.33, 95.71, 97.94),
    "adasyn": (84.42, 87.61, 88.42, 95.02, 87.39, 91.41, 95.12, 97.72),
    "gan": (88.17, 91.73, 92.61, 98.83, 90.25, 93.73, 96.59, 98.97),
    "kde_adasyn": (90.38, 93.02, 94.58, 99.73, 92.36, 95.22, 97.86, 99.88),
}
# On set D, from Table 8.
NETWORKS = {
    "cnn1d": 98.78,
    "cnn1d_g": 98.51,
    "resnet1d": 98.84,
    "shufflenet1d": 99.21,
    "inception_v2": 98.83,
}
RESULTS = [
    {"counts": counts, "sampler": sampler, "accuracy": percent / 100}
    for sampler, row in SAMPLERS.items()
    for counts, percent in zip(COUNTS.values(), row, strict=True)
] + [
    {"counts": COUNTS["D"], "model": model, "accuracy": percent / 100}
    for model, percent in NETWORKS.items()
]

# The paper does not name its Paderborn condition; this is the rig's standard one.
_BEARINGS = {"condition": "N15_M07_F10", "label": list(COUNTS["A"])}
# At the paper's overlap of a half, one HUST recording holds fewer windows than it reports using.
_SEVERE = {"where": {"condition": "65", "severity": "severe"}, "channel": ("X",), "overlap": 0.75}

_STUDY = {"recipe": "kams", "fit_counts": True, "quick": {"steps": 400}}
_PAPER = {"citation": "KAMS, Tables 6, 8 and 10", "results": RESULTS}
PADERBORN = _STUDY | {
    "data": "sim",
    "paper": _PAPER | {"source": "paderborn", "options": {"where": _BEARINGS}},
}
HUST = _STUDY | {"data": "sim:classes=5", "paper": _PAPER | {"source": "hust", "options": _SEVERE}}

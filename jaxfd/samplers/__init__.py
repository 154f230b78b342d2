"""Oversamplers as pure functions: `sampler(key, pool, wanted, *, capacity, **options) -> Plan`."""

from jaxfd.samplers import targets
from jaxfd.samplers.adversarial import gan
from jaxfd.samplers.boundary import begsmote
from jaxfd.samplers.controls import class_weights, crops, duplicate, none
from jaxfd.samplers.interpolation import adasyn, borderline1, borderline2, smote
from jaxfd.samplers.kernel import kde_adasyn
from jaxfd.samplers.plan import Diagnostics, Plan, Pool
from jaxfd.samplers.recurrent import lstm
from jaxfd.samplers.targets import TARGETS
from jaxfd.samplers.wrappers import Sampler, as_sampler

SAMPLERS: dict[str, Sampler] = {
    "none": Sampler(none),
    "class_weights": Sampler(class_weights),
    "duplicate": Sampler(duplicate),
    "crops": Sampler(crops, on="waveforms"),
    "smote": Sampler(smote),
    "borderline1": Sampler(borderline1),
    "borderline2": Sampler(borderline2),
    "adasyn": Sampler(adasyn),
    "kde_adasyn": Sampler(kde_adasyn),
    "begsmote": Sampler(begsmote, jittable=False),
    "gan": Sampler(gan, on="features"),
    "lstm": Sampler(lstm, on="waveforms"),
}

__all__ = [
    "SAMPLERS",
    "TARGETS",
    "Diagnostics",
    "Plan",
    "Pool",
    "Sampler",
    "adasyn",
    "as_sampler",
    "begsmote",
    "borderline1",
    "borderline2",
    "class_weights",
    "crops",
    "duplicate",
    "gan",
    "kde_adasyn",
    "lstm",
    "none",
    "smote",
    "targets",
]

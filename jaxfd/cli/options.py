"""Options that several commands share, and their translation to a config."""

import ast
from collections.abc import Callable
from typing import Any

import click


def values(text: str) -> list:
    """The values of a comma list: numbers, `(32,64)`, `True` and the like, or else text."""
    try:
        return ast.literal_eval(f"[{text}]")
    except (ValueError, SyntaxError):
        items = [item.strip() for item in text.split(",")]
        return [value for item in items for value in values(item)] if items[1:] else items


def given(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options as config keys, without those that were left out."""
    config = {key: value for key, value in options.items() if value not in (None, ())}
    config |= config.pop("set", {})
    if "counts" in config and isinstance(config["counts"], tuple):
        config["counts"] = list(config["counts"])
    return {k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in config.items()}


def _axis(context: Any, option: Any, text: str | None) -> list | None:
    if text is not None and not text.strip():
        raise click.BadParameter("it is empty")
    return None if text is None else values(text)


def _pairs(context: Any, option: Any, texts: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for key, sign, value in (text.partition("=") for text in texts):
        if not (key and sign and value):
            raise click.BadParameter(f"write {option.metavar}, not {key + sign + value!r}")
        pairs[key] = f"{pairs[key]},{value}" if key in pairs else value
    return pairs


def _where(context: Any, option: Any, texts: tuple[str, ...]) -> dict[str, list[str]] | None:
    return {key: text.split(",") for key, text in _pairs(context, option, texts).items()} or None


def _set(context: Any, option: Any, texts: tuple[str, ...]) -> dict[str, Any] | None:
    whole = "counts", "data", "pattern", "title", "healthy", "label_by", "against"
    pairs = _pairs(context, option, texts).items()
    return {key: text if key in whole else values(text) for key, text in pairs} or None


def _channels(context: Any, option: Any, texts: tuple[str, ...]) -> tuple[str, ...] | None:
    return tuple(name.strip() for text in texts for name in text.split(",")) or None


def _together(*decorators: Callable) -> Callable:
    def decorate(command: Callable) -> Callable:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _axis_option(name: str, metavar: str, help: str) -> Callable:
    return click.option(name, metavar=metavar, callback=_axis, help=help)


reading_options = _together(
    click.option("--pattern", help="How file names hold metadata: '{label}_{condition}.mat'."),
    click.option(
        "--rate", type=float, metavar="HZ", help="The sampling rate, where files lack it."
    ),
    click.option(
        "--channel",
        multiple=True,
        callback=_channels,
        metavar="NAMES",
        help="Channels to use, by name or number. Default: all.",
    ),
    click.option(
        "--where",
        multiple=True,
        callback=_where,
        metavar="COLUMN=VALUE",
        help="Keep the recordings with this metadata.",
    ),
    click.option("--label-by", metavar="COLUMN", help="Take the labels from this metadata."),
    click.option(
        "--healthy", metavar="LABEL", help="The healthy class, if not 'normal' or 'healthy'."
    ),
)

data_options = _together(click.argument("data"), reading_options)

setting_options = _together(
    _axis_option("--recipe", "NAME", "A preset of all that follows: kams, tffo, default, linear."),
    _axis_option(
        "--sampler", "NAME", "none, class_weights, duplicate, crops, smote, kde_adasyn, ..."
    ),
    _axis_option("--model", "NAME", "mobilenet_se, cnn2d, cnn1d, resnet1d, linear, ..."),
    _axis_option("--features", "NAME", "fft, scalogram, log_spectrum, envelope_spectrum, ..."),
    _axis_option("--snr", "DB", "Add white noise at this signal-to-noise ratio."),
    _axis_option("--window", "N", "Samples in a window."),
    _axis_option("--steps", "N", "Training steps."),
    _axis_option("--batch-size", "N", "Examples in a step."),
    click.option(
        "--counts",
        multiple=True,
        metavar="N,N,...",
        help="Training windows a class: healthy, then the faults in sorted order, or LABEL=N. "
        "Repeat it for several settings.",
    ),
    _axis_option(
        "--split",
        "LEVEL",
        "What is held out: machine, bearing, recording, time, condition, or the leaky window. "
        "Default: the first that the data allows.",
    ),
    click.option(
        "--set",
        multiple=True,
        callback=_set,
        metavar="KEY=VALUE",
        help="Any config key, such as sampler.k=3.",
    ),
)

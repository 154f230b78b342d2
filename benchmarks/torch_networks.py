"""jaxfd's networks in PyTorch, layer for layer.

A signal is an image one row high, in `channels_last` order. On a CPU that trains faster than
`Conv1d` and `MaxPool1d` do, for every network here.
"""

import torch
from torch import nn


class Apply(nn.Module):
    """function(x, *(branch(x) for branch in branches))"""

    def __init__(self, function, *branches):
        super().__init__()
        self.function, self.branches = function, nn.ModuleList(branches)

    def forward(self, x):
        return self.function(x, *(branch(x) for branch in self.branches))


def conv(channels, width, size=1, groups=1):
    return nn.Conv2d(channels, width, (1, size), padding=(0, size // 2), groups=groups)


def conv_relu(channels, width, size=1, groups=1):
    return nn.Sequential(conv(channels, width, size, groups), nn.ReLU(inplace=True))


def pool():
    return nn.MaxPool2d((1, 2))


def average():
    # Unlike `AdaptiveAvgPool2d`, this leaves the gradient in `channels_last` order too.
    return Apply(lambda x: x.movedim(1, -1).mean((1, 2)))


def stem():
    return nn.Sequential(conv_relu(1, 32, 7), pool())


def mobilenet_se(classes):
    gate = nn.Sequential(average(), nn.Linear(32, 2), nn.ReLU(), nn.Linear(2, 32), nn.Sigmoid())
    return nn.Sequential(
        conv(1, 1, 7),
        conv_relu(1, 32),
        Apply(lambda x, gate: x * gate[..., None, None], gate),
        pool(),
        conv(32, 32, 7, groups=32),
        conv_relu(32, 64),
        pool(),
        average(),
        nn.Linear(64, classes),
    )


def mobilenet_se_conv1d(classes):
    """The same network as it is usually written."""
    mean = Apply(lambda x: x.mean(-1))
    gate = nn.Sequential(mean, nn.Linear(32, 2), nn.ReLU(), nn.Linear(2, 32), nn.Sigmoid())
    return nn.Sequential(
        nn.Flatten(1, 2),
        nn.Conv1d(1, 1, 7, padding=3),
        nn.Conv1d(1, 32, 1),
        nn.ReLU(inplace=True),
        Apply(lambda x, gate: x * gate[..., None], gate),
        nn.MaxPool1d(2),
        nn.Conv1d(32, 32, 7, padding=3, groups=32),
        nn.Conv1d(32, 64, 1),
        nn.ReLU(inplace=True),
        nn.MaxPool1d(2),
        mean,
        nn.Linear(64, classes),
    )


def cnn1d(classes):
    layers = (1, 16, 7), (16, 32, 5), (32, 16, 3)
    blocks = (nn.Sequential(conv_relu(*layer), pool()) for layer in layers)
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(2048, classes))


def cnn1d_g(classes):
    blocks = conv_relu(32, 64, 5), pool(), conv_relu(64, 112, 3)
    return nn.Sequential(stem(), *blocks, average(), nn.Linear(112, classes))


def resnet1d(classes):
    def block(channels, width):
        branch = nn.Sequential(conv_relu(channels, width, 3), conv(width, width, 3))
        shortcut = nn.Identity() if channels == width else conv(channels, width)
        return Apply(lambda x, a, b: torch.relu_(a + b), branch, shortcut)

    blocks = block(32, 32), pool(), block(32, 80)
    return nn.Sequential(stem(), *blocks, average(), nn.Linear(80, classes))


def shufflenet1d(classes):
    def shuffle(x):
        return x.movedim(1, -1).unflatten(-1, (2, -1)).mT.flatten(-2).movedim(-1, 1)

    def branch(channels, inner):
        return nn.Sequential(
            conv_relu(channels, inner, groups=2),
            Apply(shuffle),
            conv(inner, inner, 3, groups=inner),
            conv(inner, channels, groups=2),
        )

    def widen(channels):
        return Apply(lambda x, b: torch.cat([x, torch.relu_(b)], 1), branch(channels, channels))

    blocks = widen(32), pool(), widen(64), Apply(lambda x, b: torch.relu_(x + b), branch(128, 64))
    return nn.Sequential(stem(), *blocks, average(), nn.Linear(128, classes))


def inception_v2(classes):
    def module(channels, width):
        def branch(threes):
            rest = (conv_relu(width, width, 3) for _ in range(threes))
            return nn.Sequential(conv_relu(channels, width), *rest)

        averaged = nn.Sequential(nn.AvgPool2d((1, 3), 1, (0, 1)), branch(0))
        return Apply(lambda x, *parts: torch.cat(parts, 1), *map(branch, range(3)), averaged)

    blocks = module(32, 16), pool(), module(64, 36)
    return nn.Sequential(stem(), *blocks, average(), nn.Linear(144, classes))


def cnn2d(classes):
    return nn.Sequential(
        nn.Conv2d(1, 64, 4, 4),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Conv2d(64, 128, 2, 2),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.5),
        nn.Linear(28_800, 128),
        nn.Sigmoid(),
        nn.Linear(128, classes),
    )

from .closed_form import Debiased as Debiased
from .closed_form import Linear as Linear
from .cnn2d import CNN2D as CNN2D
from .competitors import CNN1D as CNN1D
from .competitors import CNN1DG as CNN1DG
from .competitors import InceptionV2 as InceptionV2
from .competitors import ResNet1D as ResNet1D
from .competitors import ShuffleNet1D as ShuffleNet1D
from .mobilenet import MobileNetSE as MobileNetSE

MODELS: dict[str, str]

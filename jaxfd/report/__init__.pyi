from .writing import preload as preload
from .writing import write_report as write_report

from .catnet import CATNet as CATNet
from .checkpoints import load_checkpoint as load_checkpoint
from .crop import CropClassifier as CropClassifier
from .crtnet import CRTNet as CRTNet
from .faster_rcnn import FasterRCNN as FasterRCNN
from .weights import ModelError as ModelError
from .zero_shot import ZeroShot as ZeroShot

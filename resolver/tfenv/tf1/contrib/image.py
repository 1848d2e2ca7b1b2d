"""The compiled operations of contrib.image. The build has the one that moves pixels."""

from tensorflow.python.framework import ops
from tensorflow.python.ops import gen_image_ops

from ..lacking import unusable

image_projective_transform_v2 = gen_image_ops.image_projective_transform_v2
bipartite_match = unusable("tensorflow.contrib.image.bipartite_match")
image_connected_components = unusable("tensorflow.contrib.image.connected_components")

# contrib.image is about to register 1.15's gradient, and a second one would be refused.
del ops._gradient_registry._registry["ImageProjectiveTransformV2"]

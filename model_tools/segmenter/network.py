"""The segmenter's layers: four scales down and back, one logit for each 4 x 4 pixels."""

import keras

from model_tools.layers import SpaceToDepth, convolve, enlarge


def build_segmenter() -> keras.Model:
    """About 770 multiply-adds a pixel, spent mostly at low resolution, where a wide view is cheap."""
    image = keras.Input((None, None, 1))
    at_4 = convolve(convolve(SpaceToDepth(4)(image), 32, kernel=2), 16, kernel=1)
    at_8 = convolve(convolve(at_4, 32, stride=2), 32)
    at_16 = convolve(convolve(at_8, 48, stride=2), 48)
    at_32 = convolve(convolve(at_16, 64, stride=2), 64)
    x = convolve(at_16 + enlarge(at_32, 48, 2), 32)
    x = convolve(at_8 + enlarge(x, 32, 2), 16)
    x = convolve(at_4 + enlarge(x, 16, 2), 16, kernel=1)
    logits = keras.layers.Conv2D(1, 1, bias_initializer=keras.initializers.Constant(-3))(x)
    return keras.Model(image, logits)

"""Turns the first stages of EfficientNet-B0 into `edge_inspector/naming/efficientnet.tflite`.

python -m model_tools.naming.backbone model.safetensors   (that of timm/efficientnet_b0.ra_in1k)
"""

from pathlib import Path

import click
import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file

from edge_inspector.naming.appearance import NETWORK, VIEW_PX
from edge_inspector.quiet import native_chatter_silenced

_STAGES = ((2, 2), (2, 2), (3, 2), (3, 1))  # after the first: blocks, and the stride of the first block


def convert(weights: dict[str, np.ndarray]) -> bytes:
    """An RGB view in, and the widened features that enter the sixth stage out. Weights are stored as float16."""

    def convolved(image: tf.Tensor, name: str, norm: str, stride: int = 1) -> tf.Tensor:
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        kernel = (weights[f"{name}.weight"] * gain[:, None, None, None]).transpose(2, 3, 1, 0)
        rim = [len(kernel) // 2] * 2
        image = tf.pad(image, [[0, 0], rim, rim, [0, 0]]) if stride > 1 else image
        padding, strides = "VALID" if stride > 1 else "SAME", [1, stride, stride, 1]
        if name.endswith("conv_dw"):
            image = tf.nn.depthwise_conv2d(image, kernel.swapaxes(2, 3), strides, padding)
        else:
            image = tf.nn.conv2d(image, kernel, strides, padding)
        return image + (weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain)

    def excited(image: tf.Tensor, block: str) -> tf.Tensor:
        gate = tf.reduce_mean(image, (1, 2), keepdims=True)
        for name, activation in ((f"{block}.se.conv_reduce", tf.nn.silu), (f"{block}.se.conv_expand", tf.sigmoid)):
            kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
            gate = activation(tf.nn.conv2d(gate, kernel, 1, "SAME") + weights[f"{name}.bias"])
        return image * gate

    def widened(image: tf.Tensor, block: str) -> tf.Tensor:
        return tf.nn.silu(convolved(image, f"{block}.conv_pw", f"{block}.bn1"))

    @tf.function(input_signature=[tf.TensorSpec((1, VIEW_PX, VIEW_PX, 3))], autograph=False)
    def network(image: tf.Tensor) -> tf.Tensor:
        image, block = tf.nn.silu(convolved(image, "conv_stem", "bn1", 2)), "blocks.0.0"
        image = excited(tf.nn.silu(convolved(image, f"{block}.conv_dw", f"{block}.bn1")), block)
        image = convolved(image, f"{block}.conv_pw", f"{block}.bn2")
        for stage, (blocks, stride) in enumerate(_STAGES, 1):
            for number in range(blocks):
                block = f"blocks.{stage}.{number}"
                wide = convolved(widened(image, block), f"{block}.conv_dw", f"{block}.bn2", 1 if number else stride)
                narrow = convolved(excited(tf.nn.silu(wide), block), f"{block}.conv_pwl", f"{block}.bn3")
                image = image + narrow if number else narrow
        return widened(image, "blocks.5.0")

    with native_chatter_silenced():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([network.get_concrete_function()])
        converter.optimizations, converter.target_spec.supported_types = [tf.lite.Optimize.DEFAULT], [tf.float16]
        return bytes(converter.convert())


@click.command()
@click.argument("weights", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(weights: Path) -> None:
    NETWORK.write_bytes(convert(load_file(weights)))


if __name__ == "__main__":
    main()

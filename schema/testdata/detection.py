"""Prints an Example as JSON, parsed with the types that the Object Detection API gives its features."""

import json
import sys

import tensorflow as tf

MASKS = ["object/mask", "segmentation/class/encoded"]
NAMES = {
    tf.string: ["encoded", "format", "filename", "source_id", "caption", "object/class/text", *MASKS],
    tf.int64: ["height", "width", "object/class/label", "object/is_crowd", "object/keypoint/visibility",
               "object/keypoint/num"],
    tf.float32: ["object/bbox/xmin", "object/bbox/ymax", "object/keypoint/y"],
}
wanted = {f"image/{name}": tf.io.VarLenFeature(kind) for kind, names in NAMES.items() for name in names}
parsed = tf.io.parse_single_example(tf.io.read_file(sys.argv[1]), wanted)
found = {name.removeprefix("image/"): values.values.numpy().tolist() for name, values in parsed.items()}
found["encoded"] = tf.io.decode_image(found["encoded"][0], channels=3).shape.as_list()
for name in MASKS:
    found[name] = [tf.io.decode_png(file, channels=1).numpy()[..., 0].tolist() for file in found[name]]
print(json.dumps(found, default=bytes.decode))

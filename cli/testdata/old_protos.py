"""Importing this lets today's protobuf load the messages of conda-forge's TFDS, which an older protoc made."""

import os

os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"

from google.protobuf.descriptor import Descriptor  # noqa: E402
from google.protobuf.message import Message  # noqa: E402

MAP_ENTRY_OPTION = b"8\001"
initialize = Descriptor.__init__


def initialize_with_maps(self: Descriptor, *args: object, **named: object) -> None:
    named.setdefault("is_map_entry", named.get("serialized_options") == MAP_ENTRY_OPTION)
    initialize(self, *args, **named)


Descriptor.__init__ = initialize_with_maps
Message.RegisterExtension = staticmethod(lambda _: None)

"""Does a model that we did not train recognise a dataset's objects and rooms? See `judge.judge`."""

DEFAULT_MODEL = "google/siglip-base-patch16-224"

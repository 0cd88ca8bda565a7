"""Which apartments belong to which split."""

from ocdgen.config import Config

TEST_APARTMENTS = range(7)
APARTMENTS_PER_SEED, FIRST_VAL_APARTMENT = 1000, 900


def apartments_for(split: str, config: Config) -> range:
    first = APARTMENTS_PER_SEED * (config.seed + 1)
    if split == "train":
        return range(first, first + config.train_apartments)
    if split == "val":
        return range(first + FIRST_VAL_APARTMENT, first + FIRST_VAL_APARTMENT + config.val_apartments)
    return TEST_APARTMENTS

"""Seeded furniture and fixtures, each made by `name(rng, style, ...) -> Piece`.

A piece stands on y = 0 with its bounds centred in x and z, and faces +z. A wall-hung piece has its
back on z = 0 and is at its true height. Supports of the kind "other" take clutter, never a target.
"""

from ocdgen.backends.builtin.furniture.appliances import dishwasher, fridge, stove, washing_machine
from ocdgen.backends.builtin.furniture.bathroom import bathroom_counter, bathtub, shower, toilet
from ocdgen.backends.builtin.furniture.beds import bed
from ocdgen.backends.builtin.furniture.chairs import dining_chair, office_chair, stool
from ocdgen.backends.builtin.furniture.fixtures import laundry_basket, radiator, towel_rail, waste_bin
from ocdgen.backends.builtin.furniture.kitchen import extractor_hood, kitchen_counter, kitchen_island
from ocdgen.backends.builtin.furniture.kitchenware import (
    bananas,
    blender,
    bottle,
    dish_rack,
    fork,
    napkin,
    pineapple,
    place_mat,
    teapot,
    utensil_holder,
)
from ocdgen.backends.builtin.furniture.palettes import PALETTES, Palette
from ocdgen.backends.builtin.furniture.props import (
    alarm_clock,
    box_files,
    cosmetics,
    cutting_board,
    jars,
    kettle,
    mouse_pad,
    pan,
    pen_holder,
    photo_frame,
    pot,
    rubber_duck,
    soap_dispenser,
    storage_box,
    toaster,
    vase,
)
from ocdgen.backends.builtin.furniture.screens import monitor, television
from ocdgen.backends.builtin.furniture.sofas import armchair, sofa
from ocdgen.backends.builtin.furniture.storage import (
    bookshelf,
    dresser,
    filing_cabinet,
    nightstand,
    sideboard,
    tv_stand,
    wardrobe,
)
from ocdgen.backends.builtin.furniture.style import Style, make_style
from ocdgen.backends.builtin.furniture.tables import bench, coffee_table, desk, kitchen_table

__all__ = [
    "PALETTES",
    "Palette",
    "Style",
    "alarm_clock",
    "armchair",
    "bananas",
    "bathroom_counter",
    "bathtub",
    "bed",
    "bench",
    "blender",
    "bookshelf",
    "bottle",
    "box_files",
    "coffee_table",
    "cosmetics",
    "cutting_board",
    "desk",
    "dining_chair",
    "dish_rack",
    "dishwasher",
    "dresser",
    "extractor_hood",
    "filing_cabinet",
    "fork",
    "fridge",
    "jars",
    "kettle",
    "kitchen_counter",
    "kitchen_island",
    "kitchen_table",
    "laundry_basket",
    "make_style",
    "monitor",
    "mouse_pad",
    "napkin",
    "nightstand",
    "office_chair",
    "pan",
    "pen_holder",
    "photo_frame",
    "pineapple",
    "place_mat",
    "pot",
    "radiator",
    "rubber_duck",
    "shower",
    "sideboard",
    "soap_dispenser",
    "sofa",
    "stool",
    "storage_box",
    "stove",
    "teapot",
    "television",
    "toaster",
    "toilet",
    "towel_rail",
    "tv_stand",
    "utensil_holder",
    "vase",
    "wardrobe",
    "washing_machine",
    "waste_bin",
]

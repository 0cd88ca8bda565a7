"""From a mesh file's loose triangles and looks to a model that the renderer can draw."""

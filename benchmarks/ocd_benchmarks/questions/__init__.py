"""Two questions for models and people: is the object there, and is anything out of place?"""

"""The checked form of a spec: all that emitters and reviews may see."""

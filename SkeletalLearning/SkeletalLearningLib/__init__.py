"""The Slicer side of SkeletalLearning: nodes in and nodes out.

Importing it loads neither torch nor the engine's solvers.
"""

"""Toy sets, MNIST, users' files and the model file."""

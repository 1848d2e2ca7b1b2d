"""Compiles and loads a small custom CUDA operation in environments that tfenv builds."""

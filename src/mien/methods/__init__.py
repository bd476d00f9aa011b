"""From aligned crops and measures to expressions.

`expression`, `gabor_svm`, `fisher_mlp` and `fusion` each hold one `Reader`; the other modules are
their steps. Reading a face needs NumPy alone.
"""

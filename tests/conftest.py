import os

# The workers fill the cores already, and OpenBLAS's idle threads would spin and slow them down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# NVIDIA's largest HGX B300 design: 1,024 GPUs on two planes.
format: 1
name: fra1
architecture: hgx-b300
units: 32

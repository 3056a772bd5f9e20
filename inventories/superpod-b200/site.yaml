# A 127-system DGX SuperPOD on InfiniBand, with its last unit set apart for one tenant.
format: 1
name: hel1
architecture: superpod-b200
units: 4
infiniband:
  partitions:
    - {name: tenant-a, pkey: 0x10, units: [4]}

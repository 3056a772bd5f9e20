kind: adapter
extends: bluefield-3
model: B3240
description: A BlueField-3 DPU with two 400G ports, which ship as InfiniBand
part_number: 9D3B6
sources:
  part_number:
    published: the BlueField-3 user manual's ordering part numbers

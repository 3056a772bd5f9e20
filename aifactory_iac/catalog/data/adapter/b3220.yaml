kind: adapter
extends: bluefield-3
model: B3220
description: A BlueField-3 DPU with two 200G ports
part_number: 9D3B6
sources:
  part_number:
    published: the BlueField-3 user manual's ordering part numbers

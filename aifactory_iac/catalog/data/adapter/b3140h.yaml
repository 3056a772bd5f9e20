kind: adapter
extends: bluefield-3
model: B3140H
description: A BlueField-3 SuperNIC with one 400G port
part_number: 9D3D4
sources:
  part_number:
    published: the BlueField-3 user manual's ordering part numbers

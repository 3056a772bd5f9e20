kind: adapter
extends: bluefield-3
model: B3240
description: A BlueField-3 DPU with two 400G ports, which ship as InfiniBand

kind: adapter
extends: bluefield-3
model: B3220
description: A BlueField-3 DPU with two 200G ports

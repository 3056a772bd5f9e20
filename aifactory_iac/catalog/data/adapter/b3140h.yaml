kind: adapter
extends: bluefield-3
model: B3140H
description: A BlueField-3 SuperNIC with one 400G port

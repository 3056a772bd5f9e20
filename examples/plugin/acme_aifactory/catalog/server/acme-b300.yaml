kind: server
extends: hgx-b300
model: Acme B300
height_u: 8
power_kw: 13.2
weight_kg: 120
sources:
  height_u, power_kw, weight_kg: made up for this example

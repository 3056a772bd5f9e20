kind: adapter
model: BlueField-3
device_id: a2dc
is_bluefield: true
spectrum_x: true
sources:
  device_id, is_bluefield, spectrum_x:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator

kind: adapter
model: BlueField-3
device_id: a2dc
is_bluefield: true
split_firmware:
  - NUM_OF_PF=2
  - NUM_OF_PLANES_P1=0
  - LAG_RESOURCE_ALLOCATION=0
  - MODULE_SPLIT_M0[0..1]=0x1
  - MODULE_SPLIT_M0[2..3]=0x2
  - MODULE_SPLIT_M0[4..15]=0xff
spectrum_x: {split_gbps: 200}
sources:
  device_id, split_firmware, spectrum_x: the profile RA2.2 of NVIDIA's NIC Configuration Operator

kind: adapter
model: ConnectX-8
device_id: "1023"
split_firmware:
  - NUM_OF_PF=2
  - NUM_OF_PLANES_P1=0
  - LAG_RESOURCE_ALLOCATION=0
  - MODULE_SPLIT_M0[0..3]=0x1
  - MODULE_SPLIT_M0[4..7]=0x2
  - MODULE_SPLIT_M0[8..15]=0xff
spectrum_x: {split_gbps: 400}
sources:
  device_id, split_firmware, spectrum_x: the profile RA2.2 of NVIDIA's NIC Configuration Operator

"""The NVUE REST API of Cumulus Linux, as NVIDIA's manual describes it."""

"""A site on one machine: emulated device APIs, and real routing in network namespaces."""

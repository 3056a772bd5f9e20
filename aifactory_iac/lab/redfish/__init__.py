"""A BMC: a tree of Redfish resources, with state on top."""

"""Which device of the new plan each device of the old one is."""

from aifactory_iac.plan import Cable, Plan


class Renames:
    """A device is known by its id, and failing that by its name."""

    def __init__(self, old: Plan, new: Plan) -> None:
        by_id = {device.id: device.name for device in new.devices}
        taken = {by_id[device.id] for device in old.devices if device.id in by_id}
        self._new_names = {}
        for device in old.devices:
            # One that goes must not pass for another that takes its name.
            leaving = f"{device.name} (old)" if device.name in taken else device.name
            if (name := by_id.get(device.id, leaving)) != device.name:
                self._new_names[device.name] = name

    def new_name(self, old_name: str) -> str:
        return self._new_names.get(old_name, old_name)

    def cable(self, old: Cable) -> Cable:
        a, b = self.new_name(old.a_device), self.new_name(old.b_device)
        return old._replace(a_device=a, b_device=b) if self._new_names else old

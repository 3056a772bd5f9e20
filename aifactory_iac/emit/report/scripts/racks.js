// The floor from above, and racks from the front.

const RACK = { width: 142, left: 16, top: 20, unit: 10.5, foot: 42 };
const MOST_ELEVATIONS = 16;

function rackTint(rack) {
  return rack.devices.some((device) => device.role === "node") ? "role-node" : "north-south";
}

function rackLoad(rack) {
  const total = (key) => sum(rack.devices, (device) => plan.models[device.model][key]);
  return { power: total("power"), weight: total("weight") };
}

function drawElevation(rack, shorten) {
  const { width, left, top, unit, foot } = RACK;
  const yOf = (rackUnit) => top + (rack.height - rackUnit) * unit;
  const [inner, bottom] = [width - left, yOf(0)];
  const { power, weight } = rackLoad(rack);
  const heights = Array.from({ length: rack.height }, (_, at) => at + 1).filter((u) => u === 1 || u % 4 === 0);
  const boxes = rack.devices
    .toSorted((one, other) => other.rackUnit - one.rackUnit)
    .map((device) => {
      const { height } = plan.models[device.model];
      const y = yOf(device.rackUnit + height - 1);
      const name = shorten(device.name);
      return svg(
        "a",
        { href: hashOf("device", device.name), class: `box ${deviceTint(device)}` },
        svg("title", {}, `${device.name}, ${device.model}, U${device.rackUnit}`),
        svg("rect", { x: left + 3, y: y + 0.5, width: inner - 6, height: height * unit - 1, rx: 1.5 }),
        svgText(left + inner / 2, y + (height * unit) / 2, name.length > 24 ? `…${name.slice(-23)}` : name, "centred"),
      );
    });
  const gauge = { x: left, y: bottom + 7, height: 3, rx: 1.5 };
  return svg(
    "svg",
    { class: "elevation", width, height: bottom + foot, viewBox: `0 0 ${width} ${bottom + foot}` },
    svg(
      "a",
      { href: hashOf("rack", rack.name), "aria-label": `Rack ${rack.name}` },
      svg("rect", { class: "frame", x: left, y: top - 2, width: inner - 1, height: bottom - top + 4, rx: 3 }),
      svgText(left + inner / 2, 8, rack.name.length > 18 ? `…${rack.name.slice(-17)}` : rack.name, "centred strong"),
    ),
    heights.map((u) => svgText(left - 3, yOf(u) + unit / 2, `${u}`, "height")),
    boxes,
    svg("rect", { ...gauge, class: "frame", width: inner }),
    svg("rect", { ...gauge, class: "gauge", width: inner * Math.min(1, power / rack.powerBudget) }),
    svgText(left + inner / 2, bottom + 20, `${figure(power)} of ${figure(rack.powerBudget)} kW`, "centred load"),
    svgText(left + inner / 2, bottom + 34, `${figure(Math.round(weight))} kg`, "centred load faint"),
  );
}

const withoutSiteName = shortener(plan.devices.map((device) => device.name));

function rackView(name) {
  const rack = plan.rackNamed.get(name);
  if (!rack) return null;
  const devices = rack.devices.toSorted((one, other) => other.rackUnit - one.rackUnit);
  const rows = devices.map((device) => [device.rackUnit, deviceLink(device), device.model]);
  const elevation = withArrowKeys(drawElevation(rack, withoutSiteName));
  const body = html("div", { class: "beside" }, elevation, table([">U", "device", "model"], rows));
  return { title: name, subtitle: `Rack of ${rack.height} U`, body };
}

function drawRacks() {
  const canvas = document.querySelector("#elevations .canvas");
  const racks = plan.racks.slice(0, 16);
  canvas.replaceChildren(withArrowKeys(html("div", { class: "elevations" }, racks.map((r) => drawElevation(r, withoutSiteName)))));
}

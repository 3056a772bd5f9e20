// Turns cables into rows of boxes and the bundles of links between them.

const CANVAS = { width: 1200, gutter: 150, boxHeight: 26, rowPitch: 112, margin: 14 };
const MOST_BOXES = { switches: 72, ends: 40 };
const TIER_HEIGHTS = { leaf: 1, spine: 2, core: 3 };
const ABOVE_ALL = 4;

/** The row of one end of a cable: 0 for servers, upwards for plane 1 and downwards for plane 2. */
function rowOf(cable, device, isLowerEnd) {
  if (!device.network || (isLowerEnd && cable.purpose === "management")) return 0;
  if (cable.network === "oob" && device.network !== "oob") return ABOVE_ALL;
  return TIER_HEIGHTS[device.role] * (device.plane === 2 ? -1 : 1);
}

/** The noun that a device is counted under in its row. */
function familyOf(device, row) {
  if (!row) return device.network ? "switch" : device.role;
  return device.role === "leaf" && !device.pod && device.network !== "oob" ? "border leaf" : device.role;
}

function rowsOf(cables) {
  const members = new Map();
  const add = (row, device) => members.set(row, (members.get(row) ?? new Set()).add(device));
  for (const cable of cables) {
    add(rowOf(cable, cable.a, true), cable.a);
    add(rowOf(cable, cable.b, false), cable.b);
  }
  const inOrder = (one, other) => !one.pod - !other.pod || one.pod - other.pod || one.order - other.order;
  return [...members]
    .sort(([one], [other]) => other - one)
    .map(([level, devices]) => ({ level, devices: [...devices].sort(inOrder) }));
}

function coarser(boxes) {
  const devices = boxes.flat();
  const units = [...groupBy(devices, (device) => device.unit).values()];
  if (devices[0].role === "node" && units.length > 1 && units.length < boxes.length) return units;
  if (!devices[0].network && devices[0].role !== "node") return [devices];
  return boxes.flatMap((box, at) => (at % 2 ? [] : [[...box, ...(boxes[at + 1] ?? [])]]));
}

/** A box for each device, and for runs of them where the row would be too crowded. */
function familiesOf({ level, devices }, isManagement) {
  const families = [...groupBy(devices, (device) => familyOf(device, level))].map(([noun, all]) => ({
    noun,
    devices: all,
    boxes: isManagement && !level && all[0].role !== "node" ? [all] : all.map((device) => [device]),
  }));
  const most = level ? MOST_BOXES.switches : MOST_BOXES.ends;
  while (sum(families, (family) => family.boxes.length) > most) {
    // Other equipment is merged before the nodes are, and border leaves after the rest.
    const weight = ({ noun, boxes }) => (boxes.length - 1) * (level || noun === "node" ? 1 : 1e6);
    const crowded = families.reduce((one, other) => (weight(other) > weight(one) ? other : one));
    crowded.boxes = coarser(crowded.boxes);
  }
  return families;
}

/** Gives each family a span of the row, and each box its place in that span. */
function placeRow(row) {
  const room = CANVAS.width - CANVAS.gutter;
  const [narrowest, between] = row.level ? [0, 14] : [Math.min(112, room / 9), 10];
  const spanAt = (pitch, family) => Math.max(narrowest, family.boxes.length * pitch) + between;
  let pitch = row.level ? 260 : 130;
  while (sum(row.families, (family) => spanAt(pitch, family)) > room && pitch > 2) pitch -= 0.25;

  let left = CANVAS.gutter + (room - sum(row.families, (family) => spanAt(pitch, family))) / 2;
  for (const family of row.families) {
    const span = spanAt(pitch, family) - between;
    const step = span / family.boxes.length;
    const width = Math.min(step * 0.86, 132);
    Object.assign(family, { x: left + (span + between) / 2, span: span - step + width });
    family.boxes = family.boxes.map((devices, at) => {
      return { devices, row, family, width, x: left + between / 2 + (at + 0.5) * step, bundles: [] };
    });
    left += span + between;
  }
}

function bundlesOf(cables, rows) {
  const boxesIn = (row) => row.families.flatMap((family) => family.boxes);
  const index = (row) => new Map(boxesIn(row).flatMap((box) => box.devices.map((d) => [d, box])));
  const boxOf = new Map(rows.map((row) => [row.level, index(row)]));
  const bundles = new Map();
  for (const cable of cables) {
    const a = boxOf.get(rowOf(cable, cable.a, true)).get(cable.a);
    const b = boxOf.get(rowOf(cable, cable.b, false)).get(cable.b);
    const key = `${a.row.level} ${a.x} ${b.row.level} ${b.x} ${cable.rail} ${cable.network}`;
    if (!bundles.has(key)) {
      const bundle = { a, b, cables: [] };
      bundles.set(key, bundle);
      a.bundles.push(bundle);
      b.bundles.push(bundle);
    }
    bundles.get(key).cables.push(cable);
  }
  return [...bundles.values()];
}

function layOutFabric(cables) {
  const rows = rowsOf(cables);
  const isManagement = cables.some((cable) => cable.purpose === "management");
  // Links between the two switches of a top row arch over it.
  const hasArches = cables.some((c) => rowOf(c, c.a, true) === rowOf(c, c.b, false));
  const top = CANVAS.margin + CANVAS.boxHeight / 2 + (hasArches ? 34 : 0);
  const rowPitch = CANVAS.rowPitch * (rows.length < 4 ? 1.25 : rows.length > 5 ? 0.85 : 1);
  rows.forEach((row, at) => {
    row.y = top + at * rowPitch;
    row.families = familiesOf(row, isManagement);
    placeRow(row);
  });
  return { rows, bundles: bundlesOf(cables, rows), height: rows.at(-1).y + 48 };
}

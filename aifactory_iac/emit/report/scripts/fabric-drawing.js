// Draws a fabric switch by switch.

const LETTER_WIDTH = 6.3;

/** The longest of the texts that fits, or nothing. */
function fitting(width, ...texts) {
  return texts.find((text) => text && text.length * LETTER_WIDTH < width);
}

function boxLabel({ devices, family, width }, shorten) {
  const [first] = devices;
  const number = first.name.match(/\d+$/)?.[0];
  if (devices.length === 1) return fitting(width, shorten(first.name), number);
  if (family.noun !== "node") return fitting(width, `× ${figure(devices.length)}`, `×${devices.length}`);
  const units = [...new Set([first.unit, devices.at(-1).unit])].join("–");
  return fitting(width, `${units.includes("–") ? "units" : "unit"} ${units}`, `u${units}`, units);
}

function railStripes(rails, x, y, width, height) {
  const each = width / rails.length;
  return rails.map((rail, at) =>
    svg("rect", { class: `solid ${railTint(rail)}`, x: x + at * each, y, width: each, height }),
  );
}

function drawBox(box, network, shorten) {
  const { devices, row, family, x, width } = box;
  const [first] = devices;
  const [left, top, height] = [x - width / 2, row.y - CANVAS.boxHeight / 2, CANVAS.boxHeight];
  const rails = row.level && network === "east-west" ? railsOf(devices) : [];
  let tint = family.noun === "switch" ? "role-switch" : deviceTint(first);
  if (rails.length === 1) tint = railTint(rails[0]);
  const title =
    devices.length === 1
      ? `${first.name}, ${first.model}`
      : `${counted(devices.length, family.noun)}: ${first.name} to ${devices.at(-1).name}`;
  const href = hashOf(devices.length === 1 ? "device" : "devices", ...devices.map((d) => d.name));
  return svg(
    "a",
    { href, class: `box ${tint}` },
    svg("title", {}, title),
    svg("rect", { x: left, y: top, width, height, rx: 3 }),
    railStripes(rails, left, row.level > 0 ? top + height - 4 : top, width, 4),
    svgText(x, row.y, boxLabel(box, shorten), "centred"),
  );
}

function bundlePath({ a, b, cables }) {
  const edge = CANVAS.boxHeight / 2;
  if (a.row === b.row) {
    const y = a.row.y - edge;
    return `M${a.x} ${y}C${a.x} ${y - 36} ${b.x} ${y - 36} ${b.x} ${y}`;
  }
  // Each rail has its own place along a box, so that none hides another.
  const { rail, network } = cables[0];
  const along = rail ? (rail - 0.5) / plan.rails - 0.5 : network === "storage" ? 0.1 : 0;
  const towards = Math.sign(b.row.y - a.row.y) * edge;
  const [from, to] = [a, b].map((box) => (box.x + along * box.width * 0.7).toFixed(1));
  return `M${from} ${a.row.y + towards}L${to} ${b.row.y - towards}`;
}

/** One path for each colour. The more links cross a gap, the fainter each is drawn. */
function drawBundles(bundles, network) {
  const strength = Math.min(0.85, 7 / Math.sqrt(bundles.length));
  const tintOf = ({ cables: [cable] }) => (cable.network === network ? cableTint(cable) : "carrier");
  return [...groupBy(bundles, (bundle) => `${tintOf(bundle)} ${bundle.a.x}`).values()].map((alike) =>
    svg("path", {
      class: `links ${tintOf(alike[0])}`,
      d: alike.map(bundlePath).join(""),
      "data-rail": alike[0].cables[0].rail || undefined,
      "stroke-opacity": (alike[0].cables[0].rail ? Math.sqrt(strength) : strength * 0.8).toFixed(2),
      "stroke-width": (0.5 + strength).toFixed(2),
    }),
  );
}

function stacked(x, y, lines, styleOf) {
  return lines.map((line, at) => svgText(x, y + (at - (lines.length - 1) / 2) * 15, line, styleOf(at)));
}

function gapCaption(bundles) {
  const { a, b } = bundles[0];
  const lines = linkCounts(bundles.flatMap((bundle) => bundle.cables));
  if (a.row === b.row) return svgText((a.x + b.x) / 2, a.row.y - 50, lines.join(", "), "centred faint");
  const middle = a.row.y + (b.row.y - a.row.y) / 2;
  return stacked(12, middle, lines, () => "faint");
}

function rowCaption(row, isLast) {
  const names = row.families.map((family) => counted(family.devices.length, family.noun));
  if (isLast && !row.level) {
    return row.families.flatMap(({ x, span }, at) => [
      svg("path", { class: "rule", d: `M${x - span / 2} ${row.y + 18}v3h${span}v-3` }),
      svgText(x, row.y + 33, names[at], "centred"),
    ]);
  }
  const [first] = row.devices;
  const plane = row.level && first.plane && plan.planes > 1 ? `plane ${first.plane}, ` : "";
  const detail = row.level === ABOVE_ALL ? `of ${first.network}` : plane + first.model;
  const lines = [...names, fitting(CANVAS.gutter, detail)].filter(Boolean);
  return stacked(0, row.y, lines, (at) => (at < names.length ? "strong" : "faint"));
}

function drawFabric(network, cables) {
  const { rows, bundles, height } = layOutFabric(cables);
  const gaps = [...groupBy(bundles, ({ a, b }) => [a.row.y, b.row.y].sort().join()).values()];
  const traced = svg("g", { class: "traced" });
  const drawing = svg("svg", { viewBox: `0 0 ${CANVAS.width} ${height}`, class: "fabric" });
  const trace = (own) => {
    traced.replaceChildren(...own.flatMap((bundle) => drawBundles([bundle], network)));
    drawing.classList.toggle("tracing", own.length > 0);
  };
  const boxes = rows.flatMap((row) => row.families).map((family) => {
    const shorten = shortener(family.devices.map((device) => device.name));
    return family.boxes.map((box) => {
      const [on, off] = [() => trace(box.bundles), () => trace([])];
      const listeners = { pointerenter: on, focus: on, pointerleave: off, blur: off };
      return filled(drawBox(box, network, shorten), listeners, []);
    });
  });
  return filled(drawing, {}, [
    svg("g", { class: "mesh" }, gaps.map((gap) => drawBundles(gap, network))),
    traced,
    gaps.map(gapCaption),
    rows.map((row) => rowCaption(row, row === rows.at(-1))),
    boxes,
  ]);
}

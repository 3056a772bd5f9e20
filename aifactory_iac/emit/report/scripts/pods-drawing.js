// Draws a fabric that is too large for single switches: its pods, under the tier that joins them.

const CARD = { perRow: 9, widest: 200, gap: 12, drop: 30, title: 26, tier: 22, tierPitch: 27 };

function drawTier(x, y, width, tint, text, rails = []) {
  return svg(
    "g",
    { class: `box ${tint}` },
    svg("rect", { x, y, width, height: CARD.tier, rx: 3 }),
    railStripes(rails, x, y + CARD.tier - 3, width, 3),
    svgText(x + width / 2, y + CARD.tier / 2 - (rails.length ? 1 : 0), text, "centred"),
  );
}

/** The top tier, and for each pod its devices in every tier below. */
function layOutPods(cables) {
  const rows = rowsOf(cables);
  const tiers = [...groupBy(rows, (row) => Math.abs(row.level))]
    .sort(([one], [other]) => other - one)
    .map(([, planes]) => planes.flatMap((row) => row.devices));
  const top = tiers.shift();
  const isTop = new Set(top);
  const rising = groupBy(
    cables.filter((cable) => cable.purpose === "fabric" && isTop.has(cable.b)),
    (cable) => cable.a.pod,
  );
  const byPod = tiers.map((devices) => groupBy(devices, (device) => device.pod));
  const pods = [...new Set(byPod.flatMap((tier) => [...tier.keys()]))]
    .sort((one, other) => !one - !other || one - other)
    .map((pod) => ({ pod, rising: rising.get(pod), tiers: byPod.map((tier) => tier.get(pod)) }));
  return { top, pods };
}

function drawPod({ pod, rising, tiers }, network, { x, y, width, height }, open) {
  const bars = tiers.map((devices, at) => {
    if (!devices) return null;
    const [first] = devices;
    const isLowest = at === tiers.length - 1;
    const isMixed = isLowest && devices.some((device) => device.role !== first.role);
    const text = counted(devices.length, isMixed ? "device" : first.role);
    const rails = network === "east-west" && !isLowest ? railsOf(devices) : [];
    const tint = isMixed ? "role-support" : deviceTint(first);
    return drawTier(x + 6, y + CARD.title + at * CARD.tierPitch, width - 12, tint, text, rails);
  });
  const click = (event) => {
    event.preventDefault();
    open(pod);
  };
  return [
    svg("path", { class: `trunk ${network}`, d: `M${x + 12} ${y}v${-CARD.drop + 8}` }),
    rising && svgText(x + 18, y - 10, fitting(width, linkCounts(rising).join(", ")), "faint"),
    svg(
      "a",
      { href: "#networks", class: "pod", click },
      svg("title", {}, `Open ${podName(pod)}`),
      svg("rect", { x, y, width, height, rx: 6 }),
      svgText(x + 8, y + 14, podName(pod), "strong"),
      bars,
    ),
  ];
}

function drawPods(network, cables, open) {
  const { top, pods } = layOutPods(cables);
  const perRow = Math.ceil(pods.length / Math.ceil(pods.length / CARD.perRow));
  const pitch = Math.min(CARD.widest, (CANVAS.width - 20) / perRow);
  const left = (CANVAS.width - perRow * pitch) / 2 + 10;
  const [width, height] = [pitch - CARD.gap, CARD.title + pods[0].tiers.length * CARD.tierPitch + 2];
  const cards = pods.map((_, at) => ({
    x: left + (at % perRow) * pitch,
    y: 48 + CARD.drop + Math.floor(at / perRow) * (height + CARD.drop + 6),
    width,
    height,
  }));

  const buses = [...groupBy(cards, (card) => card.y - CARD.drop + 8)];
  const trunk = buses.map(([y, row]) => `M${left - 12} ${y}H${row.at(-1).x + 12}`).join("");
  const planes = [...groupBy(top, (device) => device.plane)].sort();
  const each = (perRow * pitch) / planes.length;
  const joiners = planes.map(([plane, devices], at) => {
    const { role, model, network: owner } = devices[0];
    const text = `${counted(devices.length, role)}, ${model}`;
    const whose = owner === network ? (plan.planes > 1 && plane ? `Plane ${plane}` : "") : owner;
    const x = left + at * each;
    return [
      svg("path", { class: `trunk ${network}`, d: `M${x + 12} 30V${buses[0][0]}` }),
      drawTier(x, 8, each - CARD.gap, owner, whose ? `${whose}: ${text}` : text),
    ];
  });
  return svg(
    "svg",
    { viewBox: `0 0 ${CANVAS.width} ${cards.at(-1).y + height + 8}`, class: "fabric pods" },
    svg("path", {
      class: `trunk ${network}`,
      d: `${trunk}M${left - 12} ${buses[0][0]}V${buses.at(-1)[0]}`,
    }),
    joiners,
    pods.map((pod, at) => drawPod(pod, network, cards[at], open)),
  );
}

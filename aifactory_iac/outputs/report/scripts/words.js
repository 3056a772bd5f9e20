// Numbers and nouns, the same in every browser's locale.

const figure = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 }).format;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

function counted(count, noun) {
  const [one, several] = plan.nouns[noun] ?? [noun, `${noun}s`];
  return `${figure(count)} ${count === 1 ? one : several}`;
}

/** Shared equipment, which is pod 0, comes last. */
function podOrder(one, other) {
  return !one - !other || one - other;
}

/** A pod outlasts its group if it holds shared equipment. */
function podName(pod) {
  const group = plan.isMixed && plan.groupOfPod.get(pod);
  return pod ? `Pod ${pod}${group ? ` (${group.name})` : ""}` : "Shared";
}

function ofGroup(text, group) {
  return plan.isMixed && group ? `${text} of ${group}` : text;
}

/** As in "east-west leaf of train, plane 2". */
function kindOf(device) {
  const plane = planeOf(device) ? `, plane ${device.plane}` : "";
  return ofGroup(`${device.network} ${plan.nouns[device.role][0]}`.trim(), device.group) + plane;
}

/** A line such as "512 × 400G" for each speed. */
function linkCounts(cables) {
  const speeds = [...groupBy(cables, (cable) => cable.gbps)];
  return speeds.map(([gbps, links]) => `${figure(links.length)} × ${gbps}G`);
}

/** Shortens names by the words that all of them start with. */
function shortener(names) {
  const [first] = names;
  let shared = first.lastIndexOf("-") + 1;
  for (const name of names) {
    while (shared && !name.startsWith(first.slice(0, shared))) {
      shared = first.lastIndexOf("-", shared - 2) + 1;
    }
  }
  return (name) => name.slice(shared);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function runsOf(items, size) {
  const starts = Array.from({ length: Math.ceil(items.length / size) }, (_, at) => at * size);
  return starts.map((start) => items.slice(start, start + size));
}

function sum(items, valueOf) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

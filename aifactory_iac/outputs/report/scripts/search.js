// Finds devices, ports, racks, addresses and subnets as they are typed.

const MOST_RESULTS = 40;

/** A prefix, a whole address, or the start of one, as a range and a test of what is in it. */
function addressQuery(text) {
  const [, start, length] =
    text.match(/^(\d{1,3}(?:\.\d{1,3}){0,2}\.\d{0,3})(?:\/(\d\d?)?)?$/) ?? [];
  const octets = start?.split(".");
  if (!octets || octets.some((octet) => octet > 255) || length > 32) return null;
  const isWhole = octets.length === 4 && octets[3] !== "";
  const ip = ipOf([...octets, 0, 0].slice(0, 4).join("."));
  const size = 2 ** (32 - (length ?? (isWhole ? 32 : 8 * (octets.length - 1))));
  const first = ip - (ip % size);
  const typed = isWhole || length ? "" : octets.at(-1);
  const shift = 32 - 8 * octets.length;
  const accepts = (other) => !typed || String((other >>> shift) & 255).startsWith(typed);
  return { ip, first, last: first + size - 1, accepts };
}

function* addressResults(query) {
  const addresses = addressesIn(query).filter(({ ip }) => query.accepts(ip));
  const blocks = plan.blocks.filter((block) => block.first <= query.ip && query.ip <= block.last);
  const ofAddress = (address) => ({
    href: hashOf("device", address.device.name, address.interface),
    title: cidr(address),
    detail: `${address.device.name} ${address.interface}`,
    tint: address.network,
  });
  for (const address of addresses) if (address.ip === query.ip) yield ofAddress(address);
  yield* blocks.map(blockResult);
  for (const address of addresses) if (address.ip !== query.ip) yield ofAddress(address);
}

function blockResult(block) {
  const { label, purpose } = block;
  return { href: hashOf("block", label), title: label, detail: purpose, tint: blockTint(block) };
}

/** `device:port`, which is also a cable's label. */
function* portResults(text) {
  const [name, start] = text.split(":");
  const device = plan.devices.find((candidate) => candidate.name.toLowerCase() === name);
  for (const port of device ? portsOf(device) : []) {
    if (!port.name.toLowerCase().startsWith(start)) continue;
    yield {
      href: hashOf("device", device.name, port.name),
      title: `${device.name}:${port.name}`,
      detail: `to ${port.peer.name}:${port.peerPort}`,
      tint: cableTint(port.cable),
    };
  }
}

/** Whatever holds every word, with the thing of just that name first. */
function* nameResults(text) {
  const words = text.split(/\s+/);
  const matches = (...fields) => {
    const all = fields.join(" ").toLowerCase();
    return words.every((word) => all.includes(word));
  };
  const ofDevice = (device) => ({
    href: hashOf("device", device.name),
    title: device.name,
    detail: `${kindOf(device)} in ${device.rack.name}`,
    tint: deviceTint(device),
  });
  const exact = plan.devices.find((device) => device.name.toLowerCase() === text);
  if (exact) yield ofDevice(exact);
  for (const { name, architecture } of plan.isMixed ? plan.groups : []) {
    if (!matches(name, architecture)) continue;
    const detail = `compute group, ${architecture}`;
    yield { href: hashOf("group", name), title: name, detail, tint: groupTint(name) };
  }
  for (const device of plan.devices)
    if (device !== exact && matches(device.name)) yield ofDevice(device);
  for (const { name } of plan.racks) {
    if (matches(name))
      yield { href: hashOf("rack", name), title: name, detail: "rack", tint: "carrier" };
  }
  for (const device of plan.devices) {
    const group = plan.isMixed ? device.group : "";
    if (!matches(device.name) && matches(device.name, device.model, device.asn || "", group))
      yield ofDevice(device);
  }
  for (const block of plan.blocks) if (matches(block.purpose, block.vrf)) yield blockResult(block);
}

/** One more than is shown, to tell that there are more. */
function search(typed) {
  const text = typed.trim().toLowerCase();
  const query = addressQuery(text);
  const found = [];
  if (!text) return found;
  const all = query
    ? addressResults(query)
    : text.includes(":")
      ? portResults(text)
      : nameResults(text);
  for (const result of all) if (found.push(result) > MOST_RESULTS) break;
  return found;
}

function startSearch() {
  const [input, popup, list, status] = ["search", "found", "results", "search-status"].map((id) =>
    document.getElementById(id),
  );
  let active = 0;
  const activate = (index) => {
    const options = [...list.children];
    active = (index + options.length) % options.length || 0;
    options.forEach((option, at) => (option.ariaSelected = at === active));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  };
  const expand = (isOpen) => {
    popup.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  };
  const refresh = () => {
    const found = search(input.value);
    const options = found.slice(0, MOST_RESULTS).map(({ href, title, detail, tint }, at) => {
      const attributes = { href, id: `result-${at}`, role: "option", tabindex: -1 };
      return html("a", attributes, swatch(tint), html("b", {}, title), html("span", {}, detail));
    });
    list.replaceChildren(...options);
    status.textContent = found.length ? counted(found.length, "result") : "Nothing matches.";
    if (found.length > MOST_RESULTS)
      status.textContent = `The first ${MOST_RESULTS}. Type more to narrow.`;
    expand(input.value.trim() !== "");
    activate(0);
  };
  const keys = {
    ArrowDown: () => (popup.hidden ? refresh() : activate(active + 1)),
    ArrowUp: () => activate(active - 1),
    Enter: () => (popup.hidden ? refresh() : list.children[active]?.click()),
    Escape: () => expand(false),
  };
  input.addEventListener("input", refresh);
  input.addEventListener("click", refresh);
  input.addEventListener("blur", () => expand(false));
  input.addEventListener("keydown", (event) => {
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  });
  // A press on a result must not take the focus, which would close the list before the click.
  popup.addEventListener("mousedown", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || panel.open) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

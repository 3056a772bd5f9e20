// The panel that shows one thing. The page's address says which, so links and Back work.

const panel = document.getElementById("panel");
const MOST_LISTED = 1000;

function factList(facts) {
  const known = Object.entries(facts).filter(([, value]) => value);
  const pairs = known.map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value)),
  );
  return html("dl", { class: "facts" }, pairs);
}

/** A table of the first items, which says how many it leaves out. */
function listing(headings, items, rowOfItem) {
  const more = items.length - MOST_LISTED;
  return [
    table(headings, items.slice(0, MOST_LISTED).map(rowOfItem)),
    more > 0 && html("p", { class: "faint" }, `${figure(more)} more are found by the search.`),
  ];
}

function deviceListing(devices) {
  const row = (d) => [deviceLink(d), kindOf(d), d.model, rackLink(d.rack), d.rackUnit];
  return listing(["device", "role", "model", "rack", ">U"], devices, row);
}

function devicesView(...names) {
  const devices = names.map((name) => plan.deviceNamed.get(name)).filter(Boolean);
  const title = counted(devices.length, "device");
  return devices.length > 0 && { title, body: deviceListing(devices) };
}

function groupView(name) {
  const group = plan.groupNamed.get(name);
  if (!group) return null;
  const devices = plan.devices.filter((device) => device.group === name);
  const body = [
    factList({
      Architecture: group.architecture,
      Nodes: figure(devices.filter((device) => device.role === "node").length),
      GPUs: group.gpus && figure(group.gpus),
      Racks: figure(plan.racks.filter((rack) => rack.group === name).length),
      Planes: group.planes,
      Rails: group.rails,
    }),
    deviceListing(devices),
  ];
  return { title: `Group ${name}`, subtitle: group.description, body };
}

function blockView(label) {
  const block = plan.blocks.find((candidate) => candidate.label === label);
  if (!block) return null;
  const { network, vrf, vlan, vni, gateway } = block;
  const addresses = addressesOf(block);
  const row = (a) => [cidr(a), deviceLink(a.device, a.interface), a.interface, a.kind];
  const body = [
    factList({
      Network: network,
      VRF: vrf,
      VLAN: vlan,
      VNI: vni,
      Gateway: gateway && dotted(gateway),
    }),
    addresses.length > 0 && listing(["address", "device", "interface", "kind"], addresses, row),
  ];
  return { title: label, subtitle: block.purpose, body };
}

function viewOf(hash) {
  const views = new Map([
    ["device", deviceView],
    ["devices", devicesView],
    ["group", groupView],
    ["rack", rackView],
    ["block", blockView],
  ]);
  try {
    const [kind, ...names] = hash.slice(1).split("/").map(decodeURIComponent);
    return views.get(kind)?.(...names);
  } catch (error) {
    if (error instanceof URIError) return null;
    throw error;
  }
}

function followAddress() {
  const view = viewOf(location.hash);
  if (!view) return panel.close();
  panel.querySelector("h2").textContent = view.title;
  panel.querySelector("header p").textContent = view.subtitle ?? "";
  const body = panel.querySelector(".body");
  body.replaceChildren(html("div", {}, view.body));
  if (!panel.open) panel.showModal();
  body.focus();
  body.scrollTop = 0;
  body.querySelector(".marked")?.scrollIntoView({ block: "nearest" });
}

function startPanel() {
  const close = () => {
    panel.close();
    history.pushState(null, "", "#");
  };
  addEventListener("hashchange", followAddress);
  panel.addEventListener("cancel", close);
  panel.querySelector("header button").addEventListener("click", close);
  panel.addEventListener("click", (event) => event.target === panel && close());
  followAddress();
}

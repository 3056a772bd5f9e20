// Each pool as a bar and a table of the blocks that are cut from it.

function blockLink(block) {
  return html("a", { href: hashOf("block", block.label) }, block.label);
}

function blockTint(block) {
  return block.rail ? railTint(block.rail) : block.network || "carrier";
}

/** A plane's loopbacks are at the top of its last rail's prefix, and are not the rail's. */
function addressesOf(block) {
  return addressesIn(block).filter((address) => !block.rail || address.kind !== "loopback");
}

/** Leaves out each block that is within another, as Kubernetes' API is within a subnet. */
function outermost(blocks) {
  const outer = [];
  for (const block of blocks)
    if (!outer.length || block.first > outer.at(-1).last) outer.push(block);
  return outer;
}

/** Blocks and free space in order. Widths follow the logarithm of size, or a /28 would not show. */
function poolBar(pool, blocks) {
  const grow = (size) => `flex-grow: ${Math.log2(size + 1).toFixed(1)}`;
  const free = (first, last) => {
    const title = `Free: ${dotted(first)} to ${dotted(last)}`;
    return first <= last && html("span", { class: "free", style: grow(last - first + 1), title });
  };
  const parts = [];
  let next = pool.first;
  for (const block of outermost(blocks)) {
    const title = `${block.label}: ${block.purpose}`;
    const style = grow(block.last - block.first + 1);
    const attributes = {
      href: hashOf("block", block.label),
      class: blockTint(block),
      style,
      title,
    };
    parts.push(
      free(next, block.first - 1),
      html("a", { ...attributes, "aria-label": title }, html("span", {}, block.purpose)),
    );
    next = block.last + 1;
  }
  return [
    withArrowKeys(html("div", { class: "pool-bar" }, parts, free(next, pool.last))),
    html(
      "div",
      { class: "pool-ends" },
      [pool.first, pool.last].map((ip) => html("span", {}, dotted(ip))),
    ),
  ];
}

function blockTable(blocks) {
  const headings = ["prefix", "purpose", "VRF", ">VLAN", ">VNI", "gateway", ">addresses", ">size"];
  const outer = new Set(outermost(blocks));
  const within = () => html("span", { class: "within", title: "Within the block above" });
  const rows = blocks.map((block) => [
    [outer.has(block) ? swatch(blockTint(block)) : within(), blockLink(block)],
    block.purpose,
    block.vrf,
    block.vlan,
    block.vni,
    block.gateway && dotted(block.gateway),
    figure(new Set(addressesOf(block).map((address) => address.ip)).size),
    figure(block.last - block.first + 1),
  ]);
  return filled(table(headings, rows), { class: "table scrolling blocks" });
}

function drawAddressMap() {
  const figures = [...document.querySelectorAll("figure[data-pool]")];
  const poolOf = (block) => plan.pools.find((p) => p.first <= block.first && block.last <= p.last);
  const byPool = groupBy(plan.blocks, poolOf);
  for (const element of figures) {
    const pool = plan.pools.find(({ network }) => network === element.dataset.pool);
    const blocks = byPool.get(pool) ?? [];
    element.hidden = !pool && !blocks.length;
    filled(element, {}, [pool && poolBar(pool, blocks), blockTable(blocks)]);
  }
}

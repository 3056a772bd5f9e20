// Reads the tables that data.py writes: plain rows, or packed columns.

function unpacked(tokens) {
  const values = [];
  for (const token of tokens) {
    if (Array.isArray(token)) {
      const [back, length] = token;
      for (let taken = 0; taken < length; taken++) values.push(values[values.length - back]);
    } else {
      values.push(token);
    }
  }
  return values;
}

function summed(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step));
}

function ipOf(text) {
  return text.split(".").reduce((ip, octet) => ip * 256 + Number(octet), 0);
}

function dotted(ip) {
  return [24, 16, 8, 0].map((shift) => (ip >>> shift) & 255).join(".");
}

/** A table's rows as objects. In either form, an address ends as a number and a device as its row. */
function readTable({ columns, rows, packed }, devices = []) {
  const named = new Map(devices.map((device) => [device.name, device]));
  const fromPlain = { value: (cell) => cell, ip: ipOf, device: (name) => named.get(name) };
  const fromPacked = {
    value: (values) => values,
    ip: summed,
    device: (steps) => summed(steps).map((index) => devices[index]),
  };
  const keys = Object.keys(columns);
  const cells = Object.values(columns).map((kind, column) =>
    packed
      ? fromPacked[kind](unpacked(packed[column]))
      : rows.map((row) => fromPlain[kind](row[column])),
  );
  const blank = Object.fromEntries(keys.map((key) => [key, null]));
  return cells[0].map((_, index) => {
    const row = { ...blank };
    for (let column = 0; column < keys.length; column++) row[keys[column]] = cells[column][index];
    return row;
  });
}

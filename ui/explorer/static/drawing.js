// Draws nodes at the positions it is given. Zooming spreads the positions and leaves text its size; a text
// that would cover another waits for a closer zoom. All text goes in through textContent.

const LINE = 14;
const COLUMN = 262;
const MARGIN = 65;
const CARD = { width: 166, fromScale: 0.92 };
const SCALE = { least: 0.02, opening: { tree: 0.51, network: 0.3 }, captions: 0.6, fullNames: 0.95, most: 4 };
const TALLEST = { tree: 3400, network: 1300 };
const LEGAL_FORM = /(有限责任公司|有限公司|,? (Co\.?,? )?(Ltd\.?|Limited))$/;
const ruler = document.createElement("canvas").getContext("2d");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

// Text

const widthOf = (text) => ruler.measureText(text.trimEnd()).width;

// At most so many lines of this width. Latin text breaks at spaces, and Chinese anywhere.
function wrapped(text, width, most) {
  if (widthOf(text) <= width) return [text];
  const letters = [...text];
  const fitting = letters.findIndex((_, end) => widthOf(letters.slice(0, end + 1).join("")) > width);
  if (most === 1) return [`${letters.slice(0, fitting - 1).join("")}…`];
  const end = letters.lastIndexOf(" ", fitting) + 1 || Math.min(fitting, letters.length - 2);
  return [letters.slice(0, end).join(""), ...wrapped(letters.slice(end).join(""), width, most - 1)];
}

const sizeOf = (lines) => ({ width: Math.max(...lines.map(widthOf)) + 2, height: lines.length * LINE + 2 });

function write(element, lines, box, centred) {
  const x = box.x + (centred ? box.width / 2 : 0);
  set(element, { "text-anchor": centred ? "middle" : "start" }).replaceChildren();
  lines.forEach((line, row) => add(element, "tspan", { x, y: box.y + 12 + row * LINE }, line));
}

// The boxes that are taken, filed by the squares that they touch.
class Room {
  squares = new Map();

  *around({ x, y, width, height }) {
    for (let i = Math.floor(x / 80); i * 80 <= x + width; i++) {
      for (let j = Math.floor(y / 80); j * 80 <= y + height; j++) {
        const key = `${i} ${j}`;
        yield this.squares.get(key) ?? this.squares.set(key, []).get(key);
      }
    }
  }

  take(box) {
    for (const square of this.around(box)) square.push(box);
  }

  // The first of these boxes that is free, which is then taken.
  claim(boxes) {
    const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    const free = boxes.find((box) => ![...this.around(box)].flat().some((other) => meet(box, other)));
    if (free) this.take(free);
    return free;
  }
}

// Nodes

function build(scene, data) {
  scene.replaceChildren();
  const byId = new Map(data.nodes.map((node) => [node.id, { ...node, links: [], pull: 0 }]));
  const pairs = new Map();
  const links = data.links.map((given) => {
    const [from, to] = [byId.get(given.start), byId.get(given.end)];
    const key = JSON.stringify([given.start, given.end].sort());
    const pair = pairs.get(key) ?? pairs.set(key, []).get(key);
    const group = add(scene, "g", { class: given.faint ? "link faint" : "link" });
    add(group, "title", {}, given.detail);
    const link = { ...given, from, to, pair, group, path: add(group, "path") };
    pair.push(link);
    // A name goes on the side of its node from which fewer links leave. Links that a click adds leave it there.
    for (const [node, other] of [[from, to], [to, from]]) {
      if (node.added ? !node.links.length : !other.added) node.pull += Math.sign(other.y - node.y);
      node.links.push(group);
    }
    return link;
  });
  for (const node of byId.values()) {
    const classes = ["node", node.fold && "fold", node.id === data.selected && "selected"].filter(Boolean).join(" ");
    node.group = add(scene, "g", { class: classes, role: "button", tabindex: 0, "aria-label": node.name, "data-id": node.id });
    add(node.group, "title", {}, `${node.name}\n${node.note}`);
    node.card = data.cards && add(node.group, "rect", { rx: 8, width: CARD.width });
    node.dot = add(node.group, "circle", { class: "dot", fill: node.colour });
    node.ring = node.held && add(node.group, "circle", { class: "ring" });
    node.text = add(node.group, "text", { class: "name" });
    node.noteText = data.cards && add(node.group, "text", { class: "note" });
    const light = (on) => node.links.forEach((group) => group.classList.toggle("lit", on));
    Object.assign(node.group, { onpointerenter: () => light(true), onpointerleave: () => light(false) });
  }
  return { nodes: [...byId.values()], links, first: extent(data.first, data.cards) };
}

function placeCard(node, room) {
  const lines = wrapped(node.name, CARD.width - 20, 2);
  const height = (lines.length + Boolean(node.note)) * LINE + 10;
  set(node.card, { y: -height / 2, height });
  write(node.text, lines, { x: 15, y: 4 - height / 2 });
  write(node.noteText, wrapped(node.note, CARD.width - 4, 1), { x: 15, y: height / 2 - 5 - LINE });
  room.take({ x: node.at.x, y: node.at.y - height / 2, width: CARD.width, height });
  Object.assign(node, { named: true, reach: CARD.width });
}

// The boxes around a node in which these lines could stand, the best first.
function namePlaces(node, lines, { radius, tree, walls }) {
  const { width, height } = sizeOf(lines);
  const gap = radius + 2;
  const [below, above] = [gap, -gap - height].map((y) => ({ x: -width / 2, y, centred: true }));
  const [right, left] = [{ x: gap + 2, y: -height / 2, reach: gap + width + 4 }, { x: -gap - 2 - width, y: -height / 2 }];
  const corners = [-gap, gap - width].flatMap((x) => [below, above].map(({ y }) => ({ x, y })));
  const sides = tree ? [right, ...corners] : [...(node.pull > 0 ? [above, below] : [below, above]), right, left, ...corners];
  return sides
    .map((side) => ({ side, lines, x: node.at.x + side.x, y: node.at.y + side.y, width, height }))
    .filter(({ x, side }) => tree || node.added || side.centred || (x >= walls[0] && x + width <= walls[1]));
}

function placeName(node, room, view) {
  const name = view.scale < SCALE.fullNames ? node.name.replace(LEGAL_FORM, "") || node.name : node.name;
  const usual = wrapped(name, view.tree ? clamp(COLUMN * view.scale - 36, 76, 170) : 114, 2);
  const narrow = wrapped(name, Math.max(0.66 * widthOf(name), 48), 2);
  const shapes = usual.length < narrow.length && narrow.join("") === name ? [usual, narrow] : [usual];
  const boxes = shapes.flatMap((lines) => namePlaces(node, lines, view));
  const free = room.claim(boxes);
  const { side, lines, width } = free ?? boxes[0];
  write(node.text, lines, { ...side, width }, side.centred);
  Object.assign(node, { named: Boolean(free), reach: free?.side.reach ?? view.radius + 2 });
}

// Links

// In a tree: from the end of one name to the dot in the next column, or around the right within a column.
function treeRoute(link, radius) {
  const lane = link.pair.indexOf(link);
  const shift = (lane - (link.pair.length - 1) / 2) * 8;
  const [left, right] = link.from.x <= link.to.x ? [link.from, link.to] : [link.to, link.from];
  const [x1, y1, y2] = [left.at.x + left.reach, left.at.y + shift, right.at.y + shift];
  if (left.x === right.x) {
    const x2 = right.at.x + right.reach;
    const out = Math.max(x1, x2) + 26 + 6 * lane + Math.min(Math.abs(y2 - y1) / 10, 24);
    return { d: `M${x1} ${y1}C${out} ${y1} ${out} ${y2} ${x2} ${y2}`, spots: ({ height }) => [{ x: out - 6, y: (y1 + y2 - height) / 2 }] };
  }
  const x2 = right.at.x - radius - 3;
  const turn = link.faint ? (x2 - x1) / 2 : Math.min(12, (x2 - x1) / 2);
  const points = [[x1, y1], [x1 + turn, y1], [x1 + turn * 0.4, y2], [link.faint ? x2 : x1 + turn, y2], [x2, y2]];
  const [a, b, c, d, e] = left === link.from ? points : points.reverse();
  const spots = ({ width, height }) => {
    if (link.faint && y1 !== y2) return [{ x: (x1 + x2 - width) / 2, y: (y1 + y2 - height) / 2 }];
    const [above, astride, below] = [y2 - height - 1, y2 - LINE - 1, y2 + 1];
    const heights = link.pair.length === 1 ? [astride, above, below] : lane ? [below + (lane - 1) * height] : [above, above - LINE];
    return heights.map((y) => ({ x: x2 - 4 - width, y }));
  };
  return { d: left === link.from ? `M${a}C${b} ${c} ${d}L${e}` : `M${a}L${b}C${c} ${d} ${e}`, spots };
}

// In a network: straight, or bowed apart if a pair has several links.
function networkRoute(link, radius, scale) {
  const [from, to, lane] = [link.from.at, link.to.at, link.pair.indexOf(link)];
  if (from === to) {
    const rise = 40 + 16 * lane;
    return { d: `M${from.x - 5} ${from.y - radius}c-24 ${-rise} 34 ${-rise} 10 0`, spots: () => [{ x: from.x + 16, y: from.y - rise - 8 }] };
  }
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const apart = clamp(64 * scale, 14, 64) * (link.start < link.end ? 1 : -1);
  const bow = ((lane - (link.pair.length - 1) / 2) * apart) / (Math.hypot(dx, dy) || 1);
  const bend = { x: from.x + dx / 2 - dy * bow, y: from.y + dy / 2 + dx * bow };
  const short = (radius + 3) / (Math.hypot(to.x - bend.x, to.y - bend.y) || 1);
  const end = { x: to.x - (to.x - bend.x) * short, y: to.y - (to.y - bend.y) * short };
  const along = (axis, s) => (1 - s) ** 2 * from[axis] + 2 * s * (1 - s) * bend[axis] + s ** 2 * to[axis];
  return {
    d: `M${from.x} ${from.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`,
    spots: ({ width, height }) =>
      [0.5, 1, 0].flatMap((up) => [0.5, 0.62, 0.38].map((s) => ({ x: along("x", s) - width / 2, y: along("y", s) - height * up }))),
  };
}

function placeLink(link, room, { scale, radius, tree }) {
  const route = (tree ? treeRoute : networkRoute)(link, radius, scale);
  set(link.path, { d: route.d });
  if (!link.label || scale < SCALE.captions) {
    link.text?.classList.add("hidden");
    return;
  }
  link.text ??= add(link.group, "text");
  const [words, ...figures] = link.label.split("\n").map((line, row, all) => (row + 1 < all.length ? `${line} ` : line));
  const lines = [words, ...figures.flatMap((line) => wrapped(line, tree ? 62 : 120, 3))];
  const fits = (some) => {
    const size = sizeOf(some);
    const free = room.claim(route.spots(size).map((spot) => ({ ...spot, ...size })));
    if (free) write(link.text, some, free, true);
    return free;
  };
  // Where the whole does not fit, the figure alone may.
  const shown = fits(lines) || (lines.length > 1 && fits(lines.slice(1)));
  link.text.classList.toggle("hidden", !shown);
}

function arrange(svg, { nodes, links, first }, scale, tree) {
  const walls = [first.x * scale - MARGIN, (first.x + first.width) * scale + MARGIN];
  const view = { scale, tree, walls, radius: clamp(9 * scale, 4.5, tree ? 8 : 10) };
  const [cards, room, font] = [tree && scale >= CARD.fromScale, new Room(), getComputedStyle(svg).fontFamily];
  svg.classList.toggle("cards", cards);
  svg.classList.toggle("crowded", !tree && links.length > 120 && scale < SCALE.fullNames);
  // So many arrowheads would only blot their nodes. They wait for a closer zoom, as the captions do.
  svg.classList.toggle("packed", !tree && links.length > 1000 && scale < SCALE.captions);
  for (const node of nodes) {
    const r = view.radius;
    node.at = { x: node.x * scale, y: node.y * scale };
    set(node.group, { transform: `translate(${node.at.x} ${node.at.y})` });
    set(node.dot, { r });
    if (node.ring) set(node.ring, { r: r + 2 });
    room.take({ x: node.at.x - r, y: node.at.y - r, width: 2 * r, height: 2 * r });
  }
  ruler.font = `${cards ? 600 : 400} 12px ${font}`;
  for (const node of nodes) {
    (cards ? placeCard : placeName)(node, room, view);
    node.text.classList.toggle("hidden", !node.named);
  }
  ruler.font = `11px ${font}`;
  for (const link of links.toSorted((a, b) => a.faint - b.faint)) placeLink(link, room, view);
}

// The camera: a scale, and where the scene's origin is on the screen.

function extent(points, tree) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [x, y] = tree ? [0, 0] : [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

const wholeExtent = ({ nodes, cards }) => extent(nodes.map(({ x, y }) => [x, y]), cards);

// The largest scale at which all of `box` fits, with the names at its edges.
function fitting(box, width, height, tree) {
  const within = (across, more = 0) => Math.min((width - across) / (box.width + more), (height - 84) / box.height, 1);
  if (!tree) return within(2 * MARGIN);
  return within(CARD.width + 32) >= CARD.fromScale ? within(CARD.width + 32) : Math.min(within(4, COLUMN), 0.9);
}

function framing(box, scale, width, height, tree) {
  if (tree) return { scale, x: 22, y: 42 };
  return { scale, x: width / 2 - (box.x + box.width / 2) * scale, y: height / 2 - (box.y + box.height / 2) * scale };
}

// The first camera, and the drawing's height. What clicks have added may lengthen it, and moves no camera.
function opening(data, width) {
  const [tree, kind] = [data.cards, data.cards ? "tree" : "network"];
  const [box, tallest] = [extent(data.first, tree), TALLEST[kind]];
  const withSpareColumn = tree && fitting({ ...box, width: box.width + COLUMN }, width, tallest, tree);
  const scale = withSpareColumn >= CARD.fromScale ? withSpareColumn : Math.max(fitting(box, width, tallest, tree), SCALE.opening[kind]);
  const height = clamp(box.height * scale + 84, data.height, tallest);
  const [camera, whole] = [framing(box, scale, width, height, tree), wholeExtent(data)];
  return { camera, height: Math.round(clamp(camera.y + (whole.y + whole.height) * scale + 42, height, tallest)) };
}

// A camera that was moved is in the address's fragment, where it makes no step in the history and no work for
// the server. Streamlit drops the fragment whenever it changes the address, so it is remembered too.
function recall(scene) {
  if (!window.kgCameras) addEventListener("popstate", () => window.kgCameras.clear());
  window.kgCameras ??= new Map();
  const [name, ...figures] = location.hash.replace("#at=", "").split(",");
  const [x, y, scale] = figures.map(Number);
  const given = name === scene && [x, y, scale].every(Number.isFinite);
  return window.kgCameras.get(scene) ?? (given ? { x, y, scale: clamp(scale, SCALE.least, SCALE.most) } : null);
}

function keep(scene, { x, y, scale }) {
  history.replaceState(history.state, "", `#at=${scene},${x},${y},${scale}`);
}

function fillLegend(list, entries) {
  list.replaceChildren();
  for (const [text, colour] of entries) {
    const item = Object.assign(list.appendChild(document.createElement("li")), { textContent: text });
    if (colour) item.style.setProperty("--colour", colour);
    else item.className = "held";
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const [svg, scene, status] = ["svg", ".scene", "output"].map((selector) => parentElement.querySelector(selector));
  const focused = parentElement.activeElement?.dataset.id;
  const parts = build(scene, data);
  fillLegend(parentElement.querySelector("ul"), data.legend);

  let camera, width, height, keeping;
  const look = ({ x, y, scale }) => {
    scale = Number(scale.toPrecision(4));
    if (scale !== camera?.scale) arrange(svg, parts, scale, data.cards);
    camera = { x: Math.round(x), y: Math.round(y), scale };
    set(scene, { transform: `translate(${camera.x} ${camera.y})` });
    const inView = ({ at }) => clamp(at.x + x, 0, width) === at.x + x && clamp(at.y + y, 0, height) === at.y + y;
    const shown = parts.nodes.filter((node) => node.named && inView(node)).length;
    status.textContent = shown < parts.nodes.length ? data.words.some.replace("{shown}", shown.toLocaleString("en")) : data.words.how;
  };
  const settle = () => {
    clearTimeout(keeping);
    if (svg.isConnected && window.kgCameras.has(data.scene)) keep(data.scene, camera);
  };
  const move = (view) => {
    look(view);
    window.kgCameras.set(data.scene, camera);
    clearTimeout(keeping);
    keeping = setTimeout(settle, 150);
  };
  const zoom = (by, x = data.cards ? 22 : width / 2, y = data.cards ? 42 : height / 2) => {
    const scale = clamp(camera.scale * by, SCALE.least, SCALE.most);
    move({ scale, x: x - ((x - camera.x) * scale) / camera.scale, y: y - ((y - camera.y) * scale) / camera.scale });
  };
  const fit = () => {
    const box = wholeExtent(data);
    move(framing(box, Math.max(fitting(box, width, height, data.cards), SCALE.least), width, height, data.cards));
  };
  const resize = () => {
    if (!svg.clientWidth || svg.clientWidth === width) return;
    width = svg.clientWidth;
    const [first, moved] = [opening(data, width), recall(data.scene)];
    height = first.height;
    svg.style.height = `${height}px`;
    if (moved) move(moved);
    else look(first.camera);
    settle();
  };
  resize();
  parts.nodes.find((node) => node.id === focused)?.group.focus({ preventScroll: true });
  svg.observer?.disconnect();
  svg.observer = new ResizeObserver(() => requestAnimationFrame(resize));
  svg.observer.observe(svg);

  const buttons = parentElement.querySelectorAll("nav button");
  [() => zoom(1.4), () => zoom(1 / 1.4), fit].forEach((action, place) => {
    const title = data.words.tools[place];
    Object.assign(buttons[place], { title, ariaLabel: title, onclick: () => (action(), settle()) });
  });
  buttons[2].textContent = data.words.tools[2];
  svg.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = svg.getBoundingClientRect();
    zoom(1.15 ** clamp(-event.deltaY / 40, -1, 1), event.clientX - box.left, event.clientY - box.top);
  };
  let grip = null;
  svg.onpointerdown = ({ clientX, clientY }) => (grip = { clientX, clientY, ...camera, dragged: false });
  svg.onpointermove = ({ buttons, clientX, clientY, pointerId }) => {
    if (buttons !== 1 || !grip) return;
    const [dx, dy] = [clientX - grip.clientX, clientY - grip.clientY];
    if (!grip.dragged && Math.hypot(dx, dy) < 5) return;
    grip.dragged = true;
    // From here on the click that ends the drag goes to the background, and opens nothing.
    svg.setPointerCapture(pointerId);
    move({ scale: camera.scale, x: grip.x + dx, y: grip.y + dy });
  };
  svg.onpointerup = () => ((grip = null), settle());
  const pick = ({ target }) => target.closest(".node") && setTriggerValue("picked", target.closest(".node").dataset.id);
  svg.onclick = pick;
  svg.onkeydown = (event) => event.key === "Enter" && pick(event);
  return () => svg.observer.disconnect();
}

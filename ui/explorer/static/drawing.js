// Draws nodes at the positions it is given, with panning and zooming. All text goes in through textContent.

const CARD = { width: 184, height: 40 };
const RADIUS = 11;
const cameras = new WeakMap();

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Cuts text to a width in Latin letters; a Chinese character is as wide as two.
function clipped(text, width) {
  const letters = [...text];
  const end = letters.findIndex((letter) => (width -= letter > "\u2e7f" ? 2 : 1) < 0);
  return end < 0 ? text : `${letters.slice(0, end - 1).join("")}…`;
}

// Between cards: out of one side and into the facing one, or around the right within a column.
function cardRoute(from, to, lane) {
  const way = Math.sign(to.x - from.x);
  const [x1, x2] = [from.x + ((way || 1) * CARD.width) / 2, to.x - (way || -1) * (CARD.width / 2 + 1)];
  const [y1, y2] = [from.y + lane * 9, to.y + lane * 9];
  const bend = way ? way * 44 : 30 + Math.min(Math.abs(y2 - y1) / 8, 30);
  const d = way > 0 ? `M${x1} ${y1}C${x1 + 26} ${y1} ${x1 + 10} ${y2} ${x1 + bend} ${y2}H${x2}`
    : way < 0 ? `M${x1} ${y1}H${x2 - bend}C${x2 + 18} ${y1} ${x2 + 34} ${y2} ${x2} ${y2}`
    : `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 + bend} ${y2} ${x2} ${y2}`;
  const outer = way > 0 ? to : from;
  return { d, label: { x: outer.x - CARD.width / 2 - 10, y: outer.y - 5, "text-anchor": "end" } };
}

// Between circles: straight, with each further link of a pair bowed out more.
function circleRoute(from, to, lane) {
  if (from === to) return { d: `M${from.x - 6} ${from.y - 9}c-22-40 34-40 12 0`, label: { x: from.x, y: from.y - 42 } };
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy) || 1;
  const bow = (Math.ceil(lane / 2) * (lane % 2 ? 34 : -34) * (from.id < to.id ? 1 : -1)) / length;
  const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
  const gap = (RADIUS + 5) / length;
  const label = { x: x - (dy * bow) / 2, y: y + (dx * bow) / 2 - 3 };
  label.transform = `rotate(${(Math.atan(dy / (dx || 1e-9)) * 180) / Math.PI} ${label.x} ${label.y})`;
  return { d: `M${from.x} ${from.y}Q${x - dy * bow} ${y + dx * bow} ${to.x - dx * gap} ${to.y - dy * gap}`, label };
}

function drawLinks(scene, { links, nodes, cards }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const lanes = new Map();
  for (const link of links) {
    const pair = JSON.stringify([link.start, link.end].sort());
    lanes.set(pair, (lanes.get(pair) ?? -1) + 1);
    const [from, to] = [byId.get(link.start), byId.get(link.end)];
    const route = (cards ? cardRoute : circleRoute)(from, to, Math.min(lanes.get(pair), cards ? 2 : 8));
    // A name goes on the side of its node from which fewer links leave.
    const down = Math.sin(Math.atan2(to.y - from.y, to.x - from.x)) ** 3;
    [from.pull, to.pull] = [(from.pull ?? -0.05) + down, (to.pull ?? -0.05) - down];
    const group = add(scene, "g", { class: link.faint ? "link faint" : "link" });
    add(group, "title", {}, link.detail);
    add(group, "path", { d: route.d });
    if (link.label) add(group, "text", route.label, link.label);
  }
}

function drawNode(scene, node, data) {
  const classes = ["node", node.fold && "fold", node.id === data.selected && "selected"];
  const group = add(scene, "g", {
    class: classes.filter(Boolean).join(" "),
    transform: `translate(${node.x} ${node.y})`,
    role: "button",
    tabindex: 0,
    "aria-label": node.name,
    "data-id": node.id,
  });
  add(group, "title", {}, `${node.name}\n${node.note}`);
  if (data.cards) {
    const [x, y] = [-CARD.width / 2, -CARD.height / 2];
    add(group, "rect", { x, y, rx: 8, ...CARD });
    add(group, "circle", { cx: x + 17, r: 7.5, fill: node.colour });
    if (node.held) add(group, "circle", { cx: x + 17, r: 9.5, class: "ring" });
    add(group, "text", { x: x + 32, y: node.note ? -3 : 4, class: "name" }, clipped(node.name, 24));
    add(group, "text", { x: x + 32, y: 12, class: "note" }, clipped(node.note, 30));
  } else {
    add(group, "circle", { r: RADIUS, fill: node.colour });
    if (node.held) add(group, "circle", { r: RADIUS + 2.5, class: "ring" });
    add(group, "text", node.pull > 0 ? { y: -RADIUS - 7, class: "name above" } : { y: RADIUS + 16, class: "name" }, clipped(node.name, 26));
  }
}

function fitted({ nodes, cards }, width, height) {
  const span = (axis, margin) => {
    const values = nodes.map((node) => node[axis]);
    const [low, high] = [Math.min(...values) - margin, Math.max(...values) + margin];
    return { middle: (low + high) / 2, size: high - low };
  };
  const [x, y] = [span("x", cards ? 130 : 85), span("y", 42)];
  const scale = Math.min(width / x.size, height / y.size, 1.1);
  return { scale, x: width / 2 - x.middle * scale, y: height / 2 - y.middle * scale };
}

export default function ({ data, parentElement, setTriggerValue }) {
  const svg = parentElement.querySelector("svg");
  const scene = svg.querySelector(".scene");
  svg.style.height = `${data.height}px`;
  svg.classList.toggle("cards", data.cards);
  svg.classList.toggle("crowded", data.links.length > 400);
  scene.replaceChildren();
  drawLinks(scene, data);
  for (const node of data.nodes) drawNode(scene, node, data);

  const legend = parentElement.querySelector("ul");
  legend.replaceChildren();
  for (const [text, colour] of data.legend) {
    const item = legend.appendChild(document.createElement("li"));
    item.textContent = text;
    if (colour) item.style.setProperty("--colour", colour);
    else item.className = "held";
  }

  // The camera stays put for as long as the same nodes are shown.
  const shown = data.nodes.map((node) => node.id).join();
  const earlier = cameras.get(parentElement);
  earlier?.observer.disconnect();
  const camera = earlier?.shown === shown ? earlier : { shown };
  cameras.set(parentElement, camera);
  const look = (view) => {
    Object.assign(camera, view);
    scene.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
    svg.classList.toggle("far", camera.scale < 0.4);
    svg.classList.toggle("near", camera.scale > 0.66);
    svg.style.setProperty("--grow", Math.min(Math.max(1, 0.85 / camera.scale), camera.scale < 0.4 ? 3 : 1.5));
  };
  const fit = () => look({ ...fitted(data, svg.clientWidth, data.height), width: svg.clientWidth });
  const zoom = (by, x = svg.clientWidth / 2, y = data.height / 2) =>
    look({ scale: camera.scale * by, x: x - (x - camera.x) * by, y: y - (y - camera.y) * by });
  camera.observer = new ResizeObserver(() => svg.clientWidth && svg.clientWidth !== camera.width && fit());
  camera.observer.observe(svg);

  const actions = [() => zoom(1.4), () => zoom(1 / 1.4), fit];
  parentElement.querySelectorAll("nav button").forEach((button, position) => {
    Object.assign(button, { onclick: actions[position], title: data.tools[position], ariaLabel: data.tools[position] });
  });
  svg.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = svg.getBoundingClientRect();
    zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, event.clientX - box.left, event.clientY - box.top);
  };
  let dragged = 0;
  svg.onpointerdown = () => (dragged = 0);
  svg.onpointermove = ({ buttons, movementX, movementY }) => {
    if (buttons !== 1) return;
    dragged += Math.hypot(movementX, movementY);
    look({ x: camera.x + movementX, y: camera.y + movementY });
  };
  const pick = ({ target }) => target.closest(".node") && setTriggerValue("picked", target.closest(".node").dataset.id);
  svg.onclick = (event) => dragged < 5 && pick(event);
  svg.onkeydown = (event) => event.key === "Enter" && pick(event);
  return () => camera.observer.disconnect();
}

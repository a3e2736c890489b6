// One page of a table. Every value goes in through textContent, so it can only ever be text.

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function fill(cell, kind, { text, colour, share }) {
  if (!text) return void add(cell, "span", "none", kind === "chip" ? "" : "–");
  if (kind === "risk") add(cell, "i", "dot").style.background = colour;
  if (kind === "share") add(add(cell, "i", "track"), "i").style.width = `${100 * share}%`;
  const content = Object.assign(add(cell, { link: "button", code: "code" }[kind] ?? "span", "", text), { title: text });
  if (kind === "change") content.style.color = colour;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const asks = (wish) => () => setTriggerValue("picked", wish);
  const root = parentElement.querySelector("section");
  const scrolled = root.querySelector(".scroll")?.scrollLeft;
  root.replaceChildren();

  const table = add(add(root, "div", "scroll"), "table");
  const heads = add(add(table, "thead"), "tr");
  for (const { label, kind, order, sort } of data.columns) {
    const head = Object.assign(add(heads, "th", kind), { ariaSort: order });
    const heading = Object.assign(add(head, sort ? "button" : "div"), { onclick: sort && asks({ sort }) });
    const [first, second] = label.split("\n");
    add(heading, "span", "", first);
    if (second) add(heading, "small", "", ` ${second}`);
  }

  const body = add(table, "tbody");
  for (const { cells, key, selected } of data.rows) {
    const row = add(body, "tr", key === null ? "" : "opens");
    row.ariaSelected = selected;
    if (key !== null) row.onclick = asks({ open: key });
    data.columns.forEach(({ kind }, column) => fill(add(row, "td", kind), kind, cells[column]));
  }

  table.parentElement.scrollLeft = scrolled ?? 0;

  if (data.pager) {
    const pager = add(root, "nav");
    add(pager, "span", "", data.pager.text);
    for (const [text, ariaLabel, page] of data.pager.turns) {
      Object.assign(add(pager, "button", "", text), { ariaLabel, disabled: page === null, onclick: asks({ page }) });
    }
  }
}

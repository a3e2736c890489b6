// A digest's items by firm. Every value goes in through textContent, so it can only ever be text.

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function addItem(list, { gravity, colours: [color, background], kind, text, date }) {
  const row = add(list, "li");
  Object.assign(add(row, "span", "gravity", gravity).style, { color, background });
  const story = add(row, "p");
  add(story, "b", "", kind);
  add(story, "span", "story", text);
  add(row, "time", "", date);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("section");
  root.replaceChildren();
  for (const { name, firm, about, items } of data.subjects) {
    const subject = add(root, "article", firm === null ? "" : "opens");
    add(add(subject, "h4"), firm === null ? "span" : "button", "", name);
    add(subject, "p", "about", about);
    const list = add(subject, "ul");
    items.forEach((item) => addItem(list, item));
    // Selecting a sentence to copy it is no click.
    if (firm !== null) subject.onclick = () => String(getSelection()) || setTriggerValue("picked", { open: firm });
  }
  if (data.rest) {
    const foot = add(root, "footer");
    add(foot, "span", "", data.rest);
    if (data.more) add(foot, "button", "", data.more).onclick = () => setTriggerValue("picked", { more: true });
  }
}

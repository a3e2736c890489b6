// A Cypher box: a transparent textarea over a coloured copy of its text, with completion from the schema.

const KEYWORDS =
  "MATCH OPTIONAL WHERE RETURN WITH UNWIND ORDER BY LIMIT SKIP DESC ASC AS AND OR NOT IN IS NULL DISTINCT CALL " +
  "YIELD UNION ALL CASE WHEN THEN ELSE END EXISTS COUNT COLLECT CONTAINS STARTS ENDS TRUE FALSE SHORTEST";
const TOKEN = new RegExp(
  String.raw`(?<comment>//.*)|(?<string>'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|(?<label>(?<=[:|])[A-Z]\w*)|` +
    String.raw`(?<keyword>(?<![.\w])(?:${KEYWORDS.replaceAll(" ", "|")})\b)|(?<number>\b\d[\d.]*)|\w+|[^]`,
  "gi",
);
const DRAFT = "kg-draft";
const shown = new WeakMap();

function paint(pre, text, faultAt) {
  pre.replaceChildren();
  for (const token of `${text} \n`.matchAll(TOKEN)) {
    const span = pre.appendChild(document.createElement("span"));
    span.textContent = token[0];
    span.className = Object.keys(token.groups).find((kind) => token.groups[kind]) ?? "";
    span.classList.toggle("fault", token.index <= faultAt && faultAt < token.index + token[0].length);
  }
}

// The names that could finish the label, relationship type or property before the caret.
function completions(box, words) {
  const [, mark, stem] = box.value.slice(0, box.selectionStart).match(/([:|.])(\w*)$/) ?? [];
  const names = mark ? words[mark === "." ? "properties" : "labels"] : [];
  return { stem, names: names.filter((name) => name !== stem && name.toLowerCase().startsWith(stem.toLowerCase())) };
}

export default function ({ data, parentElement, setTriggerValue }) {
  const [pre, box, hint, button] = ["pre", "textarea", "footer span", "button"].map((tag) => parentElement.querySelector(tag));
  // Take the page's text only when it is new, so that a rerun never undoes typing. What was typed over that text
  // and not run yet outlasts a reload, another tab and another page.
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (shown.get(parentElement) !== data.text) box.value = draft?.over === data.text ? draft.text : data.text;
  shown.set(parentElement, data.text);
  const faultAt = box.value === data.text ? (data.fault ?? -1) : -1;
  paint(pre, box.value, faultAt);
  if (faultAt >= 0) box.setSelectionRange(faultAt, faultAt);

  hint.textContent = data.hint;
  button.textContent = data.run;
  button.onclick = () => {
    sessionStorage.removeItem(DRAFT);
    setTriggerValue("picked", box.value);
  };
  box.oninput = () => {
    sessionStorage.setItem(DRAFT, JSON.stringify({ over: data.text, text: box.value }));
    paint(pre, box.value, -1);
    const { names } = completions(box, data.words);
    hint.textContent = names.length ? `Tab → ${names.slice(0, 8).join("  ·  ")}` : data.hint;
  };
  box.onkeydown = (event) => {
    // Streamlit has single-letter shortcuts, and cannot see that the focus is in a text box.
    event.stopPropagation();
    const { stem, names } = completions(box, data.words);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
    else if (event.key === "Tab" && !event.shiftKey && names.length) {
      box.setRangeText(names[0], box.selectionStart - stem.length, box.selectionStart, "end");
      box.oninput();
    } else return;
    event.preventDefault();
  };
}

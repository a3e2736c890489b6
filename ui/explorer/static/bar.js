// The bar above every page, and the keeper of the browser's history.

// Streamlit draws whatever address it finds after Back, so it is told of a new address in the same way.
function open(url) {
  if (url !== location.pathname + location.search) history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

// A search box changes the address at every pause in the typing. All of that is one step.
function joinTyping() {
  const push = history.pushState.bind(history);
  let typedIn = null;
  history.pushState = (...entry) => {
    const box = document.activeElement?.type === "search" ? document.activeElement : null;
    if (box && box === typedIn) history.replaceState(...entry);
    else push(...entry);
    typedIn = box;
  };
  addEventListener("popstate", () => (typedIn = null));
}

// An explorer that has restarted must draw the page again, or it would not know what the next click means.
// If it no longer knows us, the same address gives the sign-in form.
function watchConnection() {
  const app = document.querySelector("[data-test-connection-state]");
  const isConnected = () => app.dataset.testConnectionState === "CONNECTED";
  const observer = new MutationObserver(() => isConnected() && window.kgBar.ask({ redraw: true }));
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
  setInterval(async () => {
    if (isConnected()) return;
    const answer = await fetch(location.pathname, { method: "HEAD", cache: "no-store" }).catch(() => null);
    if (answer?.status === 401) location.reload();
    else window.kgBar.lost.hidden = isConnected();
  }, 1000);
}

function fillMenu(menu, pages) {
  pages.forEach(([textContent, href, isHere], place) => {
    const link = menu.children[place] ?? menu.appendChild(document.createElement("a"));
    Object.assign(link, { textContent, href, ariaCurrent: isHere ? "page" : null });
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      open(href);
    };
  });
}

function fillDay(form, { day, isLatest, words }, ask) {
  const { day: box, picker, calendar, latest } = form.elements;
  const apply = (text) => {
    box.isTyping = false;
    ask({ day: text });
  };
  form.title = words.about;
  form.classList.toggle("other", !isLatest);
  form.querySelector("span").textContent = words.day;
  if (!box.isTyping) box.value = day;
  box.oninput = () => (box.isTyping = true);
  box.onblur = () => box.isTyping && apply(box.value);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (box.isTyping) apply(box.value);
  };
  Object.assign(picker, { value: day, onchange: () => apply(picker.value) });
  Object.assign(calendar, { ariaLabel: words.calendar, onclick: () => picker.showPicker() });
  Object.assign(latest, { textContent: words.latest, hidden: isLatest, onclick: () => apply("") });
}

function fillLanguages(group, { languages, language }, ask) {
  document.documentElement.lang = language;
  Object.entries(languages).forEach(([name, textContent], place) => {
    const choice = group.children[place] ?? group.appendChild(document.createElement("button"));
    Object.assign(choice, { textContent, role: "radio", ariaChecked: name === language });
    choice.onclick = () => ask({ language: name });
  });
}

export default function ({ data, parentElement, setTriggerValue }) {
  const part = (selector) => parentElement.querySelector(selector);
  const ask = (wish) => setTriggerValue("picked", wish);
  if (!window.kgBar) {
    joinTyping();
    watchConnection();
  }
  if (window.kgBar?.run !== data.run && data.going) open(data.going);
  const lost = Object.assign(part('[role="status"]'), { textContent: data.words.lost, hidden: true });
  window.kgBar = { run: data.run, lost, ask };

  part("img").src ||= `data:image/svg+xml,${encodeURIComponent(data.logo)}`;
  fillMenu(part("nav"), data.menu);
  fillDay(part(".day"), data, ask);
  fillLanguages(part('[role="radiogroup"]'), data, ask);
  Object.assign(part(".sign-out"), { hidden: !data.signOut, action: data.signOut });
  part(".sign-out button").textContent = data.words.signOut;
}

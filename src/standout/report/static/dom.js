// Building elements. Strings become text nodes, so a label is never read as markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const range = (length) => Array.from({ length }, (_, index) => index);

const LONGEST_UNBROKEN = 12;

/** A short name stays on one line with its `mark`. A long one may also wrap after an underscore or a dot. */
function breakable(label, mark) {
  if (label.length <= LONGEST_UNBROKEN) return html("span", { class: "unbroken" }, label, mark);
  return [label.split(/(?<=[_.])(?=\D)/).map((part, place) => [place > 0 && html("wbr"), part]), mark];
}

function button(label, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** Every sheet gets the page's title. Paper cannot be unfolded, so what is folded opens. */
function prepareForPaper() {
  document.documentElement.style.setProperty("--running-title", `"${CSS.escape(document.title)}"`);
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const part of folded) part.open = true;
  });
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));
}

/** Say under a scrolling box, in words, that it holds more than shows. Phones draw no scroll bar. */
function hintAtScrolling(box) {
  const hint = html("p", { class: "hint", "aria-hidden": true });
  const observer = new ResizeObserver(() => {
    if (!box.isConnected) observer.disconnect();
    const ways = [
      box.scrollWidth > box.clientWidth + 1 && "sideways",
      box.scrollHeight > box.clientHeight + 1 && "up and down",
    ].filter(Boolean);
    hint.textContent = ways.length ? `This table scrolls ${ways.join(", and ")}.` : "";
  });
  for (const element of [box, ...box.children]) observer.observe(element);
  box.after(hint);
}

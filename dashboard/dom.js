// Building elements. A string becomes a text node and is never parsed, so nobody's text can become markup.

/** `name` may end in classes, as in "p.quiet". Attributes that start with "on" are listeners. */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...shown(children));
  return element;
}

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const card = (title, ...children) => h("section.card", { "aria-label": title }, h("h2", null, title), children);

/** A part of the page that is drawn again only when its data differs, so that focus and open details survive. */
export function slot(draw, element = h("div.stack")) {
  let last;
  element.show = (...data) => {
    const now = JSON.stringify(data);
    if (now !== last) element.replaceChildren(...shown([draw(...data)]));
    last = now;
  };
  return element;
}

/** `headings` may end in classes too. */
export function table(name, headings, rows) {
  const heading = (text) => h(["th", ...text.split(".").slice(1)].join("."), { scope: "col" }, text.split(".")[0]);
  const whole = h(`table.${name}`, null, h("thead", null, h("tr", null, headings.map(heading))), h("tbody", null, rows));
  return h("div.scroll", null, whole);
}

export const webLink = (url, name, ...children) =>
  /^https?:\/\//.test(url ?? "") && h(name, { href: url, rel: "noreferrer" }, children);

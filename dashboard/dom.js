// Builds elements. A string becomes a text node and is never parsed, so text cannot become markup.

/**
 * Builds an element from a tag with optional classes, such as "p.quiet".
 *
 * Children may be nested in arrays. Those that are false, null, undefined or "" are left out,
 * so `condition && child` shows a child only when the condition holds.
 */
export function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    applyAttribute(node, name, value);
  }
  node.append(...flattenChildren(children));
  return node;
}

/** A name such as "onclick" adds a listener. A value of false, null or undefined sets nothing. */
function applyAttribute(node, name, value) {
  if (name.startsWith("on")) {
    node.addEventListener(name.slice("on".length), value);
  } else if (name === "style") {
    // The server's content security policy forbids the attribute, but allows the properties.
    Object.assign(node.style, value);
  } else if (value === true) {
    node.setAttribute(name, "");
  } else if (value !== false && value != null) {
    node.setAttribute(name, value);
  }
}

function flattenChildren(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

/** Builds a section of the page under a heading. */
export function card(title, ...children) {
  const heading = element("h2", null, title);
  return element("section.card", { "aria-label": title }, heading, children);
}

/** Builds a closed section that opens to show `text` with its line breaks. */
export function collapsedText(summary, text) {
  return element("details", null, summary, element("pre", null, text));
}

/** Builds the heading of a table's column. */
export function columnHeading(label, selector = "th") {
  return element(selector, { scope: "col" }, label);
}

/** Builds a table that scrolls sideways when it is too wide. */
export function table(className, headings, rows) {
  const head = element("thead", null, element("tr", null, headings));
  const body = element("tbody", null, rows);
  return element("div.scroll", null, element(`table.${className}`, null, head, body));
}

/** Builds a link to another site, or nothing unless `url` is an HTTP or HTTPS address. */
export function webLink(selector, url, label) {
  if (!/^https?:\/\//.test(url ?? "")) {
    return null;
  }
  return element(selector, { href: url, rel: "noreferrer" }, label);
}

/**
 * Makes a slot: a part of the page that changes. `show(...data)` fills `node` with `draw(...data)`.
 *
 * It draws again only when the data differs, so that the focus and open details survive a refresh.
 */
export function createSlot(draw) {
  const node = element("div.stack");
  let shownJson;

  function show(...data) {
    const json = JSON.stringify(data);
    if (json !== shownJson) {
      node.replaceChildren(...flattenChildren([draw(...data)]));
    }
    shownJson = json;
  }

  return { node, show };
}

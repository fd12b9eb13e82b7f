// Building the page. Text only ever becomes text nodes, so no name or number can turn into markup.

export const $ = (id) => document.getElementById(id);

/** `h("p.quiet", {title}, "text", child)`. The properties are optional; empty children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const shown = new WeakMap();

/** Refill only if `facts` changed, so that a button is never replaced under a finger. */
export function refill(element, facts, build) {
  const key = JSON.stringify(facts);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  fill(element, build());
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

// Held in the page, because the icon of a lost connection cannot be fetched when it is needed.
const sprite = new DOMParser().parseFromString(await (await fetch("icons.svg")).text(), "image/svg+xml");

export function icon(name) {
  const shapes = [...sprite.getElementById(name).cloneNode(true).children];
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, shapes);
}

export const count = (value) => value.toLocaleString("en");
export const several = (value, thing) => `${count(value)} ${thing}${value === 1 ? "" : "s"}`;
// A message that begins with the name of a file keeps that name as it is.
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*( |$))/, (first) => first.toUpperCase());
export const timeOf = (time) => new Date(time).toLocaleTimeString("en-GB");
export const dateOf = (time) => new Date(time).toLocaleString("sv");
export const notice = (tone, text) =>
  h(`p.notice.${tone}`, icon(tone === "good" ? "pass" : "warning"), sentence(text));

/** A row of labelled counts, from `{label: count}`. */
export const counts = (values) =>
  h(
    ".counts",
    Object.entries(values).map(([label, value]) => h("", h("b", count(value)), h("span", label))),
  );

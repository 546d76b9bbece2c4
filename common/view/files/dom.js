// Building and updating the document. Text only ever becomes a text node or an attribute's value,
// and the content security policy refuses any other way.
"use strict";

const SVG_TAGS = new Set(["svg", "rect", "title", "path", "line", "circle"]);
const HANDLERS = ["onclick", "onchange"];

function nodesOf(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false)
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

// el("p.note", {title: "…"}, "text", child). The attributes may be left out. Children may be
// nested lists, and null or false stands for none.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const name of classes) if (name) element.classList.add(name);
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== null && value !== undefined && value !== false)
      element.setAttribute(name, value);
  }
  element.append(...nodesOf(children));
  return element;
}

function patchNode(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) if (old[name] !== fresh[name]) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
}

// Gives `parent` these children by changing the ones that it has, so that focus, selection and
// scrolling outlast an update.
function patch(parent, ...children) {
  const old = [...parent.childNodes];
  const fresh = nodesOf(children);
  fresh.forEach((node, at) => (at < old.length ? patchNode(old[at], node) : parent.append(node)));
  for (const node of old.slice(fresh.length)) node.remove();
}

// Its buttons stay focusable at either end, which disabled ones would not.
function pager({ offset, limit, total }, noun, moveTo) {
  const button = (label, target, isPossible) =>
    el(
      "button",
      { "aria-disabled": String(!isPossible), onclick: () => isPossible && moveTo(target) },
      label,
    );
  const last = Math.min(offset + limit, total);
  return (
    (total > limit || offset > 0) &&
    el(
      "nav.pager",
      { "aria-label": `Pages of ${noun}` },
      el("span.muted", `${formatNumber(offset + 1)}–${formatNumber(last)} of ${formatNumber(total)}`),
      button("Previous", Math.max(offset - limit, 0), offset > 0),
      button("Next", offset + limit, last < total),
    )
  );
}

// `pairs` lists [term, value]; one with no value is left out.
function facts(pairs) {
  const known = pairs.filter(([, value]) => value !== null && value !== undefined && value !== false);
  return el("dl.facts", known.map(([term, value]) => el("div", el("dt", term), el("dd", value))));
}

// `headings` lists [text, classes]; each row lists its cells' contents, which get those classes.
function listTable(headings, rows) {
  const head = headings.map(([text, classes = ""]) => el(`th.${classes}`, { scope: "col" }, text));
  const cellsOf = (row) => row.map((cell, at) => el(`td.${headings[at][1] ?? ""}`, [cell]));
  const body = rows.map((row) => el("tr", cellsOf(row)));
  return el("div.scroll", el("table", el("thead", el("tr", head)), el("tbody", body)));
}

function progressBar(label, done, total, tone = "") {
  return el(`progress.${tone}`, { "aria-label": label, value: done, max: Math.max(total, 1) });
}

const NUMBER_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });

function formatNumber(number) {
  return NUMBER_FORMAT.format(number);
}

function plural(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function formatBytes(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  if (power === 0) return plural(bytes, "byte");
  return `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB`;
}

function formatDuration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

// Without what --upload puts before a path of the client's machine.
function shortenPaths(text) {
  return text.replace(/spool:\/\/[0-9a-f]{32}\.input(?=\/)/g, "");
}

function baseName(path) {
  return path.split("/").findLast((part) => part !== "") ?? path;
}

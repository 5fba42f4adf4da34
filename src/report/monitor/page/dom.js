// Making elements, and wording figures. A string only ever becomes a text node, so an ad cannot become markup.

export const byId = (id) => document.getElementById(id);

const shown = (children) => children.flat(Infinity).filter((child) => ![null, undefined, false].includes(child));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...shown(children));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** Changes only what differs, so that a remedy which is being selected or read out survives a refresh. */
export function show(parent, ...children) {
  const fresh = parent.cloneNode(false);
  fresh.append(...shown(children));
  reconcile(parent, fresh);
}

function reconcile(parent, fresh) {
  const nodes = [...fresh.childNodes];
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
  nodes.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (!old.cloneNode(false).isEqualNode(node.cloneNode(false))) old.replaceWith(node);
    else if (!old.isEqualNode(node)) reconcile(old, node);
  });
}

export const quiet = (...children) => html('span', { class: 'quiet' }, children);
export const tag = (text, tone = '') => html('span', { class: `tag ${tone}` }, text);
export const state = (text, tone) => html('span', { class: `state ${tone}` }, text);
export const cell = (...children) => html('td', {}, children);
export const wideCell = (...children) => html('td', { class: 'wide' }, children);

/** The service puts commands and keys between backticks. */
export const prose = (text) => text.split('`').map((part, i) => (i % 2 ? html('code', {}, part) : part));

export const causeAndRemedy = (cause, remedy) => html('dl', {},
  html('dt', {}, 'Cause'), html('dd', {}, cause), html('dt', {}, 'Remedy'), html('dd', {}, prose(remedy)));

const thousands = new Intl.NumberFormat('en');
export const figure = (value) => (value === null ? '?' : thousands.format(value));
export const counted = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;

/** A count of only a part is a lower bound, and one of zero says nothing. */
export const atLeast = (value) => (value ? `at least ${figure(value)}` : '?');

/** `label` stands over the figure on a narrow screen. */
export function figureCell(label, value, isLowerBound = false, style = '') {
  const known = isLowerBound ? Boolean(value) : value !== null;
  const title = known ? isLowerBound && 'at least' : 'unknown';
  return html('td', { class: `number ${value ? style : 'quiet'}`, 'data-label': label, ...(title && { title }) },
    known ? [isLowerBound && '≥ ', figure(value)] : '?');
}

/** A button that puts these choices into the address, and leads to what they show. */
export const link = (choices, ...children) =>
  html('button', { type: 'button', class: 'link', 'data-choose': JSON.stringify(choices) }, children);

/** Which lists the reader has opened, by the key of their button. */
export const opened = new Set();

export const toggle = (key, more, less = 'Show fewer') =>
  html('button', { type: 'button', class: 'link', 'data-toggle': key }, opened.has(key) ? less : more);

/** The first few items, and a button for the rest. */
export function firstFew(key, items, few, render) {
  const visible = opened.has(key) ? items : items.slice(0, few);
  return [visible.map(render), items.length > few && toggle(key, `Show ${figure(items.length - few)} more`)];
}

/** The same for a table. None scrolls within the page, where a reader would not see that it goes on. */
export function firstFewRows(key, items, few, render) {
  const [rows, button] = firstFew(key, items, few, render);
  return [rows, button && html('tr', { class: 'more' }, html('td', { colspan: 4 }, button))];
}

/** In its two largest units, as the configuration writes it. */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const parts = [[whole / 86400, 'd'], [(whole / 3600) % 24, 'h'], [(whole / 60) % 60, 'm'], [whole % 60, 's']];
  const first = parts.findIndex(([count]) => count >= 1);
  if (first < 0) return '0s';
  return parts.slice(first, first + 2).filter(([count]) => count >= 1)
    .map(([count, unit]) => Math.floor(count) + unit).join(' ');
}

export const latency = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

// Times are in UTC, as in the log.
export const unixTime = (iso) => Date.parse(iso) / 1000;
export const clock = (time) => new Date(time * 1000).toISOString().slice(11, 19);
export const moment = (time) => `${new Date(time * 1000).toISOString().slice(0, 10)} ${clock(time)} UTC`;

// What the reader has chosen. It lives in the address, so a view can be sent to a colleague.

/** Each choice, and the part of the page that it concerns. */
const PLACES = {
  owner: 'jobs',
  verdict: 'jobs',
  span: 'chart-section',
  job: 'job-section',
  ...Object.fromEntries(['group', 'site', 'tier', 'filter', 'problems', 'noted', 'sort', 'page', 'open'].map((name) => [name, 'entries-section'])),
};

const written = () => new URLSearchParams(location.hash.slice(1));

/** Each choice is a string, but `open` lists the keys of the opened rows. */
export function readView() {
  const address = written();
  return { ...Object.fromEntries(Object.keys(PLACES).map((name) => [name, address.get(name) ?? ''])), open: address.getAll('open') };
}

/** The latest choice goes last, since the address opens at that one. */
export function writeChoices(choices) {
  const address = written();
  for (const [name, values] of Object.entries(choices)) {
    address.delete(name);
    for (const value of [values].flat().filter(Boolean)) address.append(name, value);
  }
  window.history.replaceState(null, '', `#${address}`);
}

let destination = null;

function scrollToDestination() {
  if (!destination) return;
  const [name, value] = destination;
  const section = document.getElementById(PLACES[name]);
  const attribute = { open: 'data-row', verdict: 'data-verdict' }[name];
  const part = attribute && section.querySelector(`[${attribute}="${CSS.escape(value)}"]`);
  section.scrollIntoView();
  if (part && part.getBoundingClientRect().top > innerHeight / 2) part.scrollIntoView();
}

/** Brings the latest choice into sight, and keeps it there while the page fills, until the reader takes over. */
export function goToLatestChoice() {
  destination = [...written()].findLast(([name, value]) => value && Object.hasOwn(PLACES, name));
  scrollToDestination();
}

function stay() {
  destination = null;
}

const resizes = new ResizeObserver(scrollToDestination);
for (const section of document.querySelectorAll('section')) resizes.observe(section);
for (const type of ['wheel', 'pointerdown', 'keydown', 'click']) window.addEventListener(type, stay, { capture: true, passive: true });

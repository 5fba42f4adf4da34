// Keeps the page in touch with the service, and says so when it is not.

import { Chart } from './chart.js';
import { byId, clock, duration, figure, html, moment, show, tag, unixTime } from './dom.js';
import { Entries } from './entries.js';
import { showOverview, verdictOf } from './overview.js';

const POLL_MS = 2000;
const PATIENCE_MS = 10000;
const PATIENCE_FOR_LARGE_MS = 120000;

// ---- What the reader has chosen. It lives in the address, so a view can be sent to a colleague.

const CHOICES = ['group', 'span', 'filter', 'noted', 'sort'];
let view;

function readView() {
  const written = new URLSearchParams(location.hash.slice(1));
  applyView(Object.fromEntries(CHOICES.map((name) => [name, written.get(name) ?? ''])));
}

function choose(change) {
  applyView({ ...view, ...change });
  const written = new URLSearchParams(Object.entries(view).filter(([, value]) => value));
  window.history.replaceState(null, '', `#${written}`);
}

function applyView(chosen) {
  view = chosen;
  showControls();
  entries.view(view);
  if (status && history) chart.show(history, unixTime(status.time), view);
}

function showControls() {
  const names = new Set(['', ...(status?.groups ?? []).map((group) => group.name), view.group]);
  for (const control of document.querySelectorAll('form [name]')) {
    if (control.name === 'group') show(control, [...names].map((name) => html('option', { value: name }, name || 'all')));
    if (control.type === 'checkbox') control.checked = Boolean(view[control.name]);
    else if (control.value !== view[control.name]) control.value = view[control.name];
  }
}

// ---- Asking

let status = null;
let history = null;
let heardAt = Date.now(); // When the status was last a new one.
let trouble = null;

async function ask(path, patience = PATIENCE_MS) {
  const response = await fetch(`api/v1/${path}`, { signal: AbortSignal.timeout(patience) });
  if (response.ok) return response.json();
  const ours = response.headers.get('Content-Type')?.startsWith('text/plain');
  throw new Error(ours ? (await response.text()).trim() : `the server answered ${response.status}`);
}

function describe(error) {
  if (error.name === 'TimeoutError') return 'it does not answer';
  return error instanceof TypeError ? 'it cannot be reached' : error.message;
}

/** Differs whenever the entries or the history may, so that the large documents are fetched only then. */
const editionOf = ({ pid, cycle, gate, groups }) =>
  JSON.stringify([pid, cycle, gate.open, groups.map((group) => [group.removals, group.not_sent_count])]);

/**
 * Keeps a large document up to date beside the polling: on a thin line, the gate must not wait for it.
 * `take` returns whether what came is current, since the service may have had an older rendering at hand.
 */
function follower(path, notice, take) {
  let edition = null;
  let loading = false;
  return async () => {
    const wanted = editionOf(status);
    if (loading || edition === wanted) return;
    loading = true;
    try {
      edition = take(await ask(path, PATIENCE_FOR_LARGE_MS)) ? wanted : null;
      show(byId(notice));
    } catch (error) {
      show(byId(notice), tag(`out of date: ${describe(error)}`, 'bad'));
    }
    loading = false;
  };
}

const followEntries = follower('status', 'entries-notice', (full) => {
  entries.load(full);
  show(byId('entries-age'), `as of cycle ${figure(full.cycle)}`);
  return editionOf(full) === editionOf(status);
});

const followHistory = follower('history', 'chart-notice', (fetched) => {
  history = fetched;
  showStatus();
  return status.gate.open === (history.blocked.at(-1)?.until !== null) &&
    history.times.at(-1) > unixTime(status.time) - status.interval_seconds;
});

function showStatus() {
  document.querySelector('main').hidden = false;
  showOverview(status, history);
  showControls();
  if (history) chart.show(history, unixTime(status.time), view);
}

async function poll() {
  try {
    const brief = await ask('status?entries=false');
    if (brief.time !== status?.time) heardAt = Date.now();
    status = brief;
    // While it has not given up on its supervisor, the service repeats the last status.
    trouble = Date.now() - heardAt > PATIENCE_MS ? 'its supervisor does not answer' : null;
  } catch (error) {
    trouble = describe(error);
  }
  setTimeout(poll, POLL_MS);
  showContact();
  if (trouble) return;
  showStatus();
  if (document.hidden) return;
  followHistory();
  followEntries();
}

function showContact() {
  const asOf = status && unixTime(status.time);
  document.body.classList.toggle('stale', trouble !== null);
  byId('lost').hidden = trouble === null;
  show(byId('lost'), trouble !== null && [
    html('b', {}, `Out of touch with the service: ${trouble}.`),
    status && ` What you see is from ${moment(asOf)}, and may no longer be true.`, ' Trying again.',
  ]);
  document.title = `${trouble ? 'Out of touch' : verdictOf(status).words} · ${status?.name ?? 'Glidepath'}`;
  if (!status) return;
  show(byId('pulse'), `cycle ${figure(status.cycle)} · `,
    trouble ? `last heard ${duration((Date.now() - heardAt) / 1000)} ago` : `live at ${clock(asOf)} UTC`);
}

// ---- Start

const chart = new Chart();
const entries = new Entries((sort) => choose({ sort }));

document.addEventListener('submit', (event) => event.preventDefault());
document.addEventListener('input', ({ target }) =>
  choose({ [target.name]: target.type === 'checkbox' ? (target.checked ? 'yes' : '') : target.value }));
document.addEventListener('keydown', (event) => {
  const filter = document.querySelector('[name=filter]');
  if (event.key !== '/' || event.target === filter || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filter.focus();
});
window.addEventListener('hashchange', readView);

readView();
poll();

// Keeps the page in touch with the service, and says so when it is not.

import { ask, describe, PATIENCE_MS } from './api.js';
import { Chart } from './chart.js';
import { byId, clock, duration, figure, html, moment, opened, show, tag, unixTime } from './dom.js';
import { Entries } from './entries.js';
import { lookUpJob } from './explain.js';
import { showOverview } from './overview.js';
import { gistOf, showVerdicts } from './verdicts.js';

const POLL_MS = 2000;
const PATIENCE_FOR_LARGE_MS = 120000;

// ---- What the reader has chosen. It lives in the address, so a view can be sent to a colleague.

const FILTERS = {
  group: (name) => `group ${name}`,
  site: (name) => `site ${name}`,
  filter: (words) => `rows that hold “${words}”`,
  problems: () => 'rows with a problem',
  noted: () => 'rows with a removal or note',
};
const CHOICES = [...Object.keys(FILTERS), 'span', 'sort'];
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
  showChart();
  const filters = Object.entries(FILTERS).filter(([name]) => view[name]).map(([name, words]) => words(view[name]));
  byId('filtered').hidden = filters.length === 0;
  show(byId('filtered').firstChild, html('b', {}, 'This view is filtered'), `: ${filters.join(', ')}.`);
}

function showChart() {
  if (status && history) chart.show(history, unixTime(status.time), status.interval_seconds, view);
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
let full = null; // The status with its entries, which may be older.
let history = null;
let heardAt = Date.now(); // When the status was last a new one.
let trouble = null;

/** Differs whenever the entries or the history may, so that the large documents are fetched only then. */
const editionOf = ({ pid, cycle, gate, groups, sick_site_count: sick, warning_count: warnings }) =>
  JSON.stringify([pid, cycle, gate.open, sick, warnings, groups.map((group) => [group.removals, group.not_sent_count])]);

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

const followEntries = follower('status', 'entries-notice', (fetched) => {
  full = fetched;
  entries.load(full);
  showStatus();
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
  showVerdicts(status, full, history);
  showOverview(status, full);
  showControls();
  showChart();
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
  document.title = `${trouble ? 'Out of touch' : gistOf(status)} · ${status?.name ?? 'Glidepath'}`;
  if (!status) return;
  show(byId('pulse'), `cycle ${figure(status.cycle)} · `,
    trouble ? `last heard ${duration((Date.now() - heardAt) / 1000)} ago` : `live at ${clock(asOf)} UTC`);
}

// ---- Start

const chart = new Chart();
const entries = new Entries((sort) => choose({ sort }));

document.addEventListener('submit', (event) => event.preventDefault());
byId('job-form').addEventListener('submit', () => lookUpJob(byId('job-id').value));
byId('unfilter').addEventListener('click', () => choose(Object.fromEntries(Object.keys(FILTERS).map((name) => [name, '']))));
document.addEventListener('click', ({ target: { dataset: { toggle, site } } }) => {
  if (toggle !== undefined) {
    if (!opened.delete(toggle)) opened.add(toggle);
    showStatus();
  } else if (site !== undefined) {
    choose({ site, group: '', filter: '' });
    byId('entries-section').scrollIntoView();
  }
});
document.addEventListener('input', ({ target }) => target.name &&
  choose({ [target.name]: target.type === 'checkbox' ? (target.checked ? 'yes' : '') : target.value }));
document.addEventListener('keydown', (event) => {
  const filter = document.querySelector('[name=filter]');
  if (event.key !== '/' || event.target.type === 'search' || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filter.focus();
});
window.addEventListener('hashchange', readView);

readView();
poll();

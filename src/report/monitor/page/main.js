// Keeps the page in touch with the service, and says so when it is not.

import { goToLatestChoice, readView, writeChoices } from './address.js';
import { ask, describe, PATIENCE_MS } from './api.js';
import { Chart } from './chart.js';
import { byId, clock, duration, figure, html, moment, opened, show, tag, unixTime } from './dom.js';
import { Entries } from './entries.js';
import { lookUpJob } from './explain.js';
import { gistOf, showHeadline } from './headline.js';
import { Jobs } from './jobs.js';
import { showOverview } from './overview.js';
import { showTiers } from './tiers.js';

const POLL_MS = 2000;
const PATIENCE_FOR_LARGE_MS = 120000;

// ---- What the reader has chosen

const FILTERS = {
  owner: (name) => `the jobs of ${name}`,
  group: (name) => `group ${name}`,
  site: (name) => `site ${name}`,
  tier: (name) => `tier ${name}`,
  filter: (words) => `rows that hold “${words}”`,
  problems: () => 'rows with a problem',
  noted: () => 'rows with a removal or note',
};
let view = null;

function openAddress() {
  const chosen = readView();
  applyView(chosen, chosen.open.at(-1));
  goToLatestChoice();
}

function choose(choices) {
  const changesRows = Object.keys(choices).some((name) => name === 'sort' || (name in FILTERS && name !== 'owner'));
  writeChoices({ ...(changesRows && { page: '' }), ...choices });
  applyView(readView(), null, 'job' in choices);
}

function applyView(chosen, soughtRow, asksAgain = false) {
  const before = view;
  view = chosen;
  showControls(before);
  jobs.view(view);
  if (status) followJobs();
  if (asksAgain || view.job !== before?.job) lookUpJob(view.job);
  entries.view(view, soughtRow);
  showChart();
  const filters = Object.entries(FILTERS).filter(([name]) => view[name]).map(([name, words]) => words(view[name]));
  byId('filtered').hidden = filters.length === 0;
  show(byId('filtered').firstChild, html('b', {}, 'This view is filtered'), `: ${filters.join(', ')}.`);
}

function showChart() {
  if (status && history) chart.show(history, unixTime(status.time), status.interval_seconds, view);
}

/** A form with a button keeps what is being typed, until its choice changes from the view `before`. */
function showControls(before = view) {
  const names = new Set(['', ...(status?.groups ?? []).map((group) => group.name), view.group]);
  for (const control of document.querySelectorAll('form [name]')) {
    const chosen = view[control.name];
    if (control.name === 'group') show(control, [...names].map((name) => html('option', { value: name }, name || 'all')));
    if (control.form.matches('.asks') && chosen === before?.[control.name]) continue;
    if (control.type === 'checkbox') control.checked = Boolean(chosen);
    else if (control.value !== chosen) control.value = chosen;
  }
}

// ---- Asking

let status = null;
let full = null; // The status with its entries, which may be older.
let history = null;
let heardAt = Date.now(); // When the status was last a new one.
let trouble = null;

/** Differs whenever the entries, the jobs or the history may, so that the large documents are fetched only then. */
const editionOf = ({ pid, role, cycle, gate, groups, sick_site_count: sick, warning_count: warnings }) =>
  JSON.stringify([pid, role, cycle, gate.open, sick, warnings, groups.map((group) => [group.removals, group.not_sent_count])]);

/**
 * Keeps a large document up to date beside the polling: on a thin line, the gate must not wait for it.
 * `pathNow` gives nothing while the document is not wanted.
 * `take` returns whether what came is current, since the service may have had an older rendering at hand.
 */
function follower(pathNow, notice, take) {
  let path = null;
  let edition = null;
  let loading = false;
  return async function follow() {
    if (path !== pathNow()) {
      [path, edition] = [pathNow(), null];
      show(byId(notice));
    }
    const [asked, wanted] = [path, editionOf(status)];
    if (!asked || loading || edition === wanted) return;
    loading = true;
    try {
      edition = take(await ask(asked, PATIENCE_FOR_LARGE_MS), asked) && asked === path ? wanted : null;
      show(byId(notice));
    } catch (error) {
      show(byId(notice), tag(`out of date: ${describe(error)}`, 'bad'));
    }
    loading = false;
    if (asked !== path) follow();
  };
}

const followJobs = follower(() => status.jobs && jobs.path, 'jobs-notice', (fetched, path) => {
  jobs.load(fetched, path);
  return fetched.as_of === status.jobs?.as_of;
});

const followEntries = follower(() => 'status', 'entries-notice', (fetched) => {
  full = fetched;
  entries.load(full);
  showStatus();
  show(byId('entries-age'), `as of cycle ${figure(full.cycle)}`);
  return editionOf(full) === editionOf(status);
});

const followHistory = follower(() => 'history', 'chart-notice', (fetched) => {
  history = fetched;
  showStatus();
  return status.gate.open === (history.blocked.at(-1)?.until !== null) &&
    history.times.at(-1) > unixTime(status.time) - status.interval_seconds;
});

function showStatus() {
  document.querySelector('main').hidden = false;
  showHeadline(status, full, history);
  jobs.show(status.jobs);
  showTiers(status);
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
  followJobs();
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
const jobs = new Jobs();
const entries = new Entries(choose);

document.addEventListener('submit', (event) => {
  event.preventDefault();
  const field = event.target.querySelector('.asks [name]');
  if (field) choose({ [field.name]: field.value.trim() });
});
document.addEventListener('input', ({ target }) => {
  if (!target.name || (target.form.matches('.asks') && target.value)) return;
  choose({ [target.name]: target.type === 'checkbox' ? (target.checked ? 'yes' : '') : target.value });
});
byId('unfilter').addEventListener('click', () => choose(Object.fromEntries(Object.keys(FILTERS).map((name) => [name, '']))));
document.addEventListener('click', ({ target }) => {
  const { toggle, choose: choices, section } = target.closest('button')?.dataset ?? {};
  if (toggle !== undefined && !opened.delete(toggle)) opened.add(toggle);
  if (choices) choose(JSON.parse(choices));
  if (toggle !== undefined) showStatus();
  else if (choices && Object.values(JSON.parse(choices)).some(Boolean)) goToLatestChoice();
  if (section) byId(section).scrollIntoView();
});
document.addEventListener('keydown', (event) => {
  const filter = document.querySelector('[name=filter]');
  if (event.key !== '/' || event.target.type === 'search' || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filter.focus();
});
window.addEventListener('hashchange', openAddress);

openAddress();
poll();

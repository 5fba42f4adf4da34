// The table of entries. It sorts and filters them all, and puts only one page into the document.

import { byId, duration, figure, figureCell, html, moment, prose, quiet, show, tag, unixTime } from './dom.js';
import { explainEntry } from './explain.js';
import { problemTag } from './headline.js';
import { showLeftOut } from './left_out.js';

const PAGE = 100;
const MOST_OPEN = 20; // Each is explained again in every cycle.
const LEVELS = ['NO', 'WAIT', 'IDLE', 'ALL'];

/** Any quiet entry has `no_surplus`, so that is no news. */
const obstaclesToRemoval = (row) => row.reasons.filter(({ reason }) => reason !== 'no_surplus');

function nameCell({ entry, factory, key, tier }, steps) {
  const [name] = entry.split('@');
  return html('td', { class: 'name', title: `at ${factory}` },
    html('button', { type: 'button', 'data-row': key, 'aria-expanded': steps !== undefined }, name, quiet(entry.slice(name.length)),
      tier && [' ', tag(`tier ${tier}`)]));
}

function removalCell(row) {
  const { proposed, request: { removal } } = row;
  const needless = row.reasons.length > obstaclesToRemoval(row).length;
  const none = quiet(needless ? 'no surplus' : proposed === 'NO' || row.not_sent !== null ? 'none' : `${proposed} blocked`);
  return html('td', { class: 'removal', 'data-label': 'Removal' }, removal === 'NO' ? none :
    [tag(removal, removal === 'ALL' ? 'bad' : 'wait'), removal !== proposed && quiet(` for ${proposed}`)]);
}

function notesCell(row, steps) {
  const line = (label, detail, remedy) =>
    html('div', {}, label, ' ', prose(detail), remedy && steps ? ['. ', quiet('Try: ', prose(remedy))] : null);
  return html('td', { class: 'notes' },
    row.as_of ? line(tag('old', 'warn'), `its Factory is failing; this is as of ${moment(unixTime(row.as_of))}`) : null,
    row.problems.map(({ name, since, detail, remedy }) =>
      line([problemTag(name), quiet(` for ${duration(row.now - unixTime(since))}:`)], detail, remedy)),
    row.not_sent_note !== null && line(tag('not sent', 'warn'), row.not_sent_note),
    row.notes.map(({ name, detail }) => line(tag(name, ['down', 'draining'].includes(name) ? 'warn' : ''), detail)),
    obstaclesToRemoval(row).map(({ rule, reason, detail, remedy }) => line(tag(`${rule} ${reason}`, 'warn'), detail, remedy)),
    steps ? html('div', { class: 'steps' }, steps()) : null);
}

const noteCount = (row) =>
  row.problems.length + row.notes.length + (row.not_sent !== null) + obstaclesToRemoval(row).length + Boolean(row.as_of);

const count = (title, value, { bound, style } = {}) =>
  ({ title, value, cell: (row) => figureCell(title, value(row), row.lowerBounds[bound], style), style: 'number' });

const COLUMNS = {
  entry: { title: 'Entry', value: (row) => row.entry, cell: nameCell, text: true },
  group: { title: 'Group', value: (row) => row.group, cell: (row) => html('td', { 'data-label': 'Group' }, row.group), text: true },
  idle_jobs: count('Idle jobs', (row) => row.idle_jobs, { bound: 'idle_jobs' }),
  running_jobs: count('Running jobs', (row) => row.running_jobs, { bound: 'jobs' }),
  slots: count('Slots', (row) => row.slots, { bound: 'slots' }),
  idle_pilots: count('Queued pilots', (row) => row.pilots?.idle ?? null),
  running_pilots: count('Running pilots', (row) => row.pilots?.running ?? null),
  held_pilots: count('Held pilots', (row) => row.pilots?.held ?? null, { style: 'held' }),
  ask_idle: count('Ask idle', (row) => row.sent.idle),
  ask_max: count('Ask max', (row) => row.sent.max),
  removal: {
    title: 'Removal',
    value: (row) => LEVELS.length * LEVELS.indexOf(row.request.removal) + LEVELS.indexOf(row.proposed),
    cell: removalCell,
    style: 'removal',
  },
};

/** The order until the reader chooses one: the gravest problems first, then the largest requests. */
const GRAVITY = { not_sent: 1, stranded: 1, not_starting: 2 };
const BY_CONCERN = {
  value: (row) => Math.max(0, ...row.problems.map(({ name }) => GRAVITY[name] ?? 3)) * 1e10 + COLUMNS.ask_max.value(row),
};

function wordsOf(row) {
  const removal = row.proposed === 'NO' ? '' : `${row.proposed} ${row.request.removal === 'NO' ? 'blocked' : row.request.removal}`;
  return [
    row.entry, row.group, row.site, row.factory, row.tier ? `tier ${row.tier}` : '', removal, row.as_of ? 'old' : '',
    row.not_sent === null ? '' : `not sent ${row.not_sent}`, ...row.limits,
    ...[...row.problems, ...row.notes].map(({ name }) => `${name} ${name.replaceAll('_', ' ')}`),
    ...row.reasons.map(({ rule, reason }) => `${rule} ${reason}`),
  ].join(' ').toLowerCase();
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Reads `slots` or `-slots`. */
function orderOf(sort) {
  const key = sort.replace(/^-/, '');
  return Object.hasOwn(COLUMNS, key) ? { key, sign: key === sort ? 1 : -1 } : { key: null, sign: -1 };
}

/** Unknown figures come last in either direction. */
function sorted(rows, { key, sign }) {
  const { value, text } = COLUMNS[key] ?? BY_CONCERN;
  const compare = text ? byName : (a, b) => a - b;
  return rows.map((row) => [value(row), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)))
    .map(([, row]) => row);
}

export class Entries {
  #rows = null;
  #sorted = { by: null, rows: [] }; // Kept, so that typing a filter does not sort again.
  #view = null;
  #page = 0;
  #sought = null; // The key of a row whose page is shown, whichever that is.
  #open = new Map(); // For each opened row, a function that makes its steps.

  /** `choose` is told what the reader asks for, and answers by calling `view`. */
  constructor(choose) {
    for (const [key, { title, text, style = '' }] of Object.entries(COLUMNS)) {
      const button = html('button', { type: 'button' }, title);
      button.addEventListener('click', () => {
        const order = orderOf(this.#view.sort);
        choose({ sort: (order.key === key ? order.sign > 0 : !text) ? `-${key}` : key });
      });
      byId('columns').append(html('th', { class: style, 'data-key': key }, button));
    }
    const pageChoice = (page) => ({ page: page > 0 ? `${page + 1}` : '' });
    for (const [id, step] of [['previous', -1], ['next', 1]]) {
      byId(id).addEventListener('click', ({ target }) => target.getAttribute('aria-disabled') === 'false' && choose(pageChoice(this.#page + step)));
    }
    byId('entries').addEventListener('click', ({ target }) => {
      const key = target.closest('[data-row]')?.dataset.row;
      if (!key) return;
      const others = this.#view.open.filter((each) => each !== key);
      choose({ ...pageChoice(this.#page), open: this.#open.has(key) ? others : [...others, key].slice(-MOST_OPEN) });
      document.querySelector(`[data-row="${CSS.escape(key)}"]`)?.focus();
    });
  }

  load(status) {
    this.#rows = status.groups.flatMap(({ name, lower_bounds: lowerBounds, entries, old_entries: old }) => [...entries, ...old].map((entry) =>
      ({ ...entry, group: name, key: `${name} ${entry.entry} ${entry.factory}`, lowerBounds, now: unixTime(status.time) })));
    for (const row of this.#rows) {
      row.lowerBounds = { ...row.lowerBounds, idle_jobs: row.idle_jobs_is_lower_bound };
      row.words = wordsOf(row);
      if (this.#open.has(row.key)) this.#explain(row);
    }
    this.#sorted.by = null;
    this.#draw();
  }

  async #explain(row) {
    const steps = await explainEntry(row);
    if (!this.#open.has(row.key)) return;
    this.#open.set(row.key, steps);
    this.#draw();
  }

  /** The order changes from cycle to cycle, so an address that was sent names its row better than its page. */
  view(view, sought = null) {
    this.#view = view;
    this.#page = (Number.parseInt(view.page, 10) || 1) - 1;
    this.#sought = sought;
    const before = this.#open;
    this.#open = new Map(view.open.slice(-MOST_OPEN).map((key) => [key, before.get(key) ?? (() => quiet('Asking…'))]));
    for (const row of this.#rows ?? []) {
      if (this.#open.has(row.key) && !before.has(row.key)) this.#explain(row);
    }
    this.#draw();
  }

  #draw() {
    if (!this.#rows) return;
    const { sort, filter, group, site, tier, problems, noted } = this.#view;
    const order = orderOf(sort);
    if (this.#sorted.by !== sort) this.#sorted = { by: sort, rows: sorted(this.#rows, order) };
    const words = filter.toLowerCase().split(/\s+/);
    const rows = this.#sorted.rows.filter((row) => (!group || row.group === group) && (!site || row.site === site) &&
      (!tier || row.tier === tier) &&
      (!problems || row.problems.length > 0) && (!noted || row.request.removal !== 'NO' || noteCount(row) > 0) &&
      words.every((word) => row.words.includes(word)));

    const place = this.#sought ? rows.findIndex(({ key }) => key === this.#sought) : -1;
    if (place >= 0) this.#page = Math.floor(place / PAGE);
    const lastPage = Math.max(0, Math.ceil(rows.length / PAGE) - 1);
    this.#page = Math.min(Math.max(this.#page, 0), lastPage);
    const first = this.#page * PAGE;
    const page = rows.slice(first, first + PAGE);
    show(byId('entries'), page.map((row) => html('tr', { class: row.as_of ? 'old' : '' },
      [...Object.values(COLUMNS).map(({ cell }) => cell), notesCell].map((cell) => cell(row, this.#open.get(row.key))))));
    show(byId('entries-summary'),
      rows.length ? `${figure(first + 1)}–${figure(first + page.length)} of ${figure(rows.length)}` : 'none',
      rows.length < this.#rows.length && `, filtered from ${figure(this.#rows.length)}`, site && ` (site ${site})`,
      tier && ` (tier ${tier})`);
    showLeftOut(this.#view, rows.length > 0, this.#rows);

    // Not `disabled`, which would take the keyboard's focus away on the last page.
    byId('previous').setAttribute('aria-disabled', this.#page === 0);
    byId('next').setAttribute('aria-disabled', this.#page === lastPage);
    for (const heading of byId('columns').children) {
      if (heading.dataset.key === order.key) heading.setAttribute('aria-sort', order.sign > 0 ? 'ascending' : 'descending');
      else heading.removeAttribute('aria-sort');
    }
  }
}

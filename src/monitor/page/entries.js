// The table of entries. It sorts and filters them all, and puts only one page into the document.

import { byId, cell, figure, figureCell, html, prose, quiet, show, tag, wideCell } from './dom.js';

const PAGE = 100;
const LEVELS = ['NO', 'WAIT', 'IDLE', 'ALL'];

function nameCell({ entry, factory }) {
  const [name] = entry.split('@');
  return html('td', { title: `at ${factory}` }, name, quiet(entry.slice(name.length)));
}

function removalCell({ proposed, request: { removal } }) {
  if (removal === 'NO') return cell(quiet(proposed === 'NO' ? 'none' : `${proposed} held`));
  return cell(tag(removal, removal === 'ALL' ? 'bad' : 'wait'), removal !== proposed && quiet(` for ${proposed}`));
}

function notesCell({ down, not_sent: notSent, limits, reasons }) {
  return wideCell(
    down && [tag('down', 'warn'), ' '],
    limits.map((limit) => [tag(limit), ' ']),
    notSent !== null && html('div', {}, tag('not sent', 'bad'), ' ', notSent),
    reasons.map(({ rule, reason, detail, remedy }) => html('div', {},
      tag(`${rule} ${reason}`, 'warn'), ' ', detail, '. ', quiet('Try: ', prose(remedy)))));
}

const noteCount = (row) => row.down + row.limits.length + (row.not_sent !== null) + row.reasons.length;
const count = (title, value) => ({ title, value, cell: (row) => figureCell(value(row)), style: 'number' });

const COLUMNS = {
  entry: { title: 'Entry', value: (row) => row.entry, cell: nameCell, text: true },
  group: { title: 'Group', value: (row) => row.group, cell: (row) => cell(row.group), text: true },
  idle_jobs: count('Idle jobs', (row) => row.idle_jobs),
  running_jobs: count('Running jobs', (row) => row.running_jobs),
  slots: count('Slots', (row) => row.slots),
  idle_pilots: count('Queued pilots', (row) => row.pilots?.idle ?? null),
  running_pilots: count('Running pilots', (row) => row.pilots?.running ?? null),
  ask_idle: count('Ask idle', (row) => (row.not_sent === null ? row.request.idle : 0)),
  ask_max: count('Ask max', (row) => (row.not_sent === null ? row.request.max : 0)),
  removal: {
    title: 'Removal',
    value: (row) => LEVELS.length * LEVELS.indexOf(row.request.removal) + LEVELS.indexOf(row.proposed),
    cell: removalCell,
  },
  notes: { title: 'Notes', value: noteCount, cell: notesCell, style: 'wide' },
};

function wordsOf(row) {
  const removal = row.proposed === 'NO' ? '' : `${row.proposed} ${row.request.removal === 'NO' ? 'held' : row.request.removal}`;
  return [
    row.entry, row.group, row.factory, removal, row.down ? 'down' : '', row.not_sent === null ? '' : `not sent ${row.not_sent}`,
    ...row.limits, ...row.reasons.map(({ rule, reason }) => `${rule} ${reason}`),
  ].join(' ').toLowerCase();
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Reads `slots` or `-slots`. */
function orderOf(sort) {
  const key = sort.replace(/^-/, '');
  return Object.hasOwn(COLUMNS, key) ? { key, sign: key === sort ? 1 : -1 } : { key: 'ask_max', sign: -1 };
}

/** Unknown figures come last in either direction. */
function sorted(rows, { key, sign }) {
  const { value, text } = COLUMNS[key];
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

  /** `onSort` is told the order that the reader asks for. */
  constructor(onSort) {
    for (const [key, { title, text, style = '' }] of Object.entries(COLUMNS)) {
      const button = html('button', { type: 'button' }, title);
      button.addEventListener('click', () => {
        const order = orderOf(this.#view.sort);
        onSort((order.key === key ? order.sign > 0 : !text) ? `-${key}` : key);
      });
      byId('columns').append(html('th', { class: style, 'data-key': key }, button));
    }
    byId('previous').addEventListener('click', () => this.#turnTo(this.#page - 1));
    byId('next').addEventListener('click', () => this.#turnTo(this.#page + 1));
  }

  load(status) {
    this.#rows = status.groups.flatMap(({ name, entries }) => entries.map((entry) => ({ ...entry, group: name })));
    for (const row of this.#rows) row.words = wordsOf(row);
    this.#sorted.by = null;
    this.#draw();
  }

  view(view) {
    this.#view = view;
    this.#turnTo(0);
  }

  #turnTo(page) {
    this.#page = page;
    this.#draw();
    byId('entries-scroll').scrollTop = 0;
  }

  #draw() {
    if (!this.#rows) return;
    const { sort, filter, group, noted } = this.#view;
    const order = orderOf(sort);
    if (this.#sorted.by !== sort) this.#sorted = { by: sort, rows: sorted(this.#rows, order) };
    const words = filter.toLowerCase().split(/\s+/);
    const rows = this.#sorted.rows.filter((row) => (!group || row.group === group) &&
      (!noted || row.proposed !== 'NO' || noteCount(row) > 0) && words.every((word) => row.words.includes(word)));

    const lastPage = Math.max(0, Math.ceil(rows.length / PAGE) - 1);
    this.#page = Math.min(Math.max(this.#page, 0), lastPage);
    const first = this.#page * PAGE;
    const page = rows.slice(first, first + PAGE);
    show(byId('entries'), page.map((row) => html('tr', {}, Object.values(COLUMNS).map((column) => column.cell(row)))));
    show(byId('entries-summary'),
      rows.length ? `${figure(first + 1)}–${figure(first + page.length)} of ${figure(rows.length)}` : 'none',
      rows.length < this.#rows.length && `, filtered from ${figure(this.#rows.length)}`);

    // Not `disabled`, which would take the keyboard's focus away on the last page.
    byId('previous').setAttribute('aria-disabled', this.#page === 0);
    byId('next').setAttribute('aria-disabled', this.#page === lastPage);
    for (const heading of byId('columns').children) {
      if (heading.dataset.key === order.key) heading.setAttribute('aria-sort', order.sign > 0 ? 'ascending' : 'descending');
      else heading.removeAttribute('aria-sort');
    }
  }
}
